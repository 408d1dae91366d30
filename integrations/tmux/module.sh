#!/bin/sh
# shellcheck disable=SC2154
# The part of ccstatus.tmux that puts the module on the status line.

# The client's active pane, unless it is locked or has lost the focus. system/tmux.py has the same format.
pane_in_view='#{?#{m:*suspended*,#{client_flags}},,#{?#{||:#{m:*focused*,#{client_flags}},#{m:3.2*,#{version}}},#{pane_id},}}'

# Matches a format that shows ccstatus: through this plugin, or in a job of the person's own.
shows_ccstatus='@ccstatus-(left|right)|[#][(]([^)]*ccstatus[^)]* --|[^ )]*ccstatus[)])'

is_watching() {
    ! is_off @ccstatus-watch off
}

is_placed() {
    ask show-options -g | grep -v ^@ccstatus | grep -qF "#{E:@ccstatus-$1}"
}

# Prints a format for the text of both sides, and of each other option that shows ccstatus, such as a theme's.
places_format() {
    printf '#{status-left}#{status-right}'
    ask show-options -g | grep -E "$shows_ccstatus" |
        sed -E '/^(@ccstatus|status-(left|right) )/d; s/^([^ ]+) .*/#{\1}/' | tr -d '\n'
}

# Prints a format for the cells that status-$1 takes. Within our job tmux runs no others, so each counts as 8.
side_width() {
    jobs="#{e|-:#{n:status-$1},#{n:#{s/[#][(]/x/:status-$1}}}"
    echo "#{e|+:#{w:#{T;=/#{status-$1-length}:status-$1}},#{e|*:8,$jobs}}"
}

# Prints a format for the window format $1 as it is drawn.
window_entry() {
    echo "#{T:$1}$(added_mark "$1")#{window-status-separator}"
}

# Prints a format for the sizes that fit.sh takes.
sizes_format() {
    windows="#{w:#{W:$(window_entry window-status-format),$(window_entry window-status-current-format)}}"
    left="$(side_width left) #{status-left-length}"
    # Unless it is placed there, the module stands before status-right, and so outside that side's limit.
    right="$(side_width right) #{?#{m:*@ccstatus-right*,$places},#{status-right-length},0}"
    echo "#{@ccstatus_widest} #{client_width} $windows #{?#{m:*@ccstatus-left*,$places},$left $right,$right $left}"
}

# Prints shell code that runs the refresh in "$@" with the further words $1, and ends with a marker if it fails.
run_or_complain() {
    cat <<CODE
[ -x "\$1" ] || { echo '! ccstatus is not installed'; exit; }
"\$@" $1
case \$? in
0) ;;
2) echo '! @ccstatus-template is wrong: try it with ccstatus demo --template'; exit ;;
*) echo '! ccstatus does not start: install it again'; exit ;;
esac
CODE
}

# Prints shell code that names the file in which a client's watcher finds its width and the pane in view.
view_file() {
    # shellcheck disable=SC2016
    case $(uname) in
    Darwin) default='$HOME/Library/Application Support' ;;
    *) default='$HOME/.local/state' ;;
    esac
    echo "view=\"\${XDG_STATE_HOME:-$default}/ccstatus/tmux-client-\$1\"; shift"
}

# tmux replaces a job when its expanded text changes. So a watcher's job names neither the width nor the pane,
# and a second job writes those to its file. That one then sleeps, or tmux would run it at every redraw.
# shellcheck disable=SC2016
define_jobs() {
    refresh="$ccstatus --format tmux"
    is_off @ccstatus-notify || refresh="$refresh --notify"
    template=$(option @ccstatus-template)
    [ -z "$template" ] || refresh="$refresh --template=$(quote "$template")"
    fit=$(sed -E '/^(#|$)/d' "$here/fit.sh")
    if is_watching; then
        job='set -- #{client_pid} #{@ccstatus_refresh}'
        script="$(view_file); $(run_or_complain '--version >/dev/null')"'; exec "$@" --view-file "$view" --watch'
        view_job="set -- #{client_pid} $(sizes_format) $pane_in_view; #{@ccstatus_view_script}"
        view_script="$(view_file); $fit"'; umask 077; [ -d "${view%/*}" ] || mkdir -p "${view%/*}"
            echo; echo "$room $1" >"$view" && exec sleep 60'
    else
        job="set -- $(sizes_format) #{@ccstatus_refresh} --viewing=$pane_in_view"
        script="$fit; $(run_or_complain '--max-width "$room"')"
        view_job='' view_script=''
    fi
    tmux set-option -g @ccstatus_widest "$(quote "$(option @ccstatus-max-width 120)")" \; \
        set-option -g @ccstatus_refresh "$refresh" \; \
        set-option -g @ccstatus_script "$script" \; \
        set-option -g @ccstatus_job "$job; #{@ccstatus_script}" \; \
        set-option -g @ccstatus_view_script "$view_script" \; \
        set-option -g @ccstatus_view_job "$view_job"
}

# Prints the format of the module on side $1.
# tmux knows a job by its unexpanded text. That is the same everywhere, so a client never has two watchers.
# A slow first run shows nothing, not tmux's notice.
module_format() {
    job="#{s/^<'.* not ready>//:#(#{E:@ccstatus_job})}"
    ! is_watching || job="#{s/^<'.* not ready>//:#(#{E:@ccstatus_view_job})}$job"
    if has_click_ranges; then
        job="#[range=user|ccstatus]$job#[range=$1]"
    fi
    echo "$job"
}

# Fills in the placeholder on side $1. $2 is tmux's default length for that side.
add_placed_module() {
    tmux set-option -g "@ccstatus-$1" "$(module_format "$1")"
    edit "status-$1" "s/#\{ccstatus\}/#{E:@ccstatus-$1}/g"
    if is_placed "$1"; then
        improve_default "status-$1-length" "$2" 250
    fi
}

# Draws the module before status-right for as long as nothing else shows it.
# @ccstatus_shown tells the alerts whether a client's bar has the module.
add_unplaced_module() {
    placed="#{?#{m:*ccstatus*,$places},#{m/r:#{@ccstatus_pattern},$places},0}"
    is_unplaced="#{&&:#{==:$placed,0},#{==:$(is_off_format @ccstatus-module),0}}"
    is_drawn='#{&&:#{E:@ccstatus_is_unplaced},#{m:*@ccstatus_unplaced*,#{status-format[0]}}}'
    has_bar='#{?client_control_mode,0,#{!=:#{status},off}}'
    tmux set-option -g @ccstatus_pattern "$shows_ccstatus" \; \
        set-option -g @ccstatus_is_unplaced "$is_unplaced" \; \
        set-option -g @ccstatus_unplaced '#{?#{E:@ccstatus_is_unplaced},#{E:@ccstatus-right} ,}' \; \
        set-option -g @ccstatus_shown "#{&&:$has_bar,#{||:$placed,$is_drawn}}"
    option 'status-format[0]' | grep -qF @ccstatus_unplaced || edit 'status-format[0]' \
        's/(#\[push-default\])?#\{[^{}]*(#\{status-right-length\})?:status-right\}/#{E:@ccstatus_unplaced}&/'
}

# A watcher learns which pane is in view when tmux redraws. Setting any option makes it do that.
# The index keeps our hooks apart from the person's. tmux 3.2 has neither hook.
redraw_on_focus() {
    for hook in 'client-focus-in[70]' 'client-focus-out[70]'; do
        tmux set-option -gq "$hook" 'set-option -g @ccstatus_redraw 1'
    done
}

places=$(places_format)
define_jobs
add_placed_module left 10
add_placed_module right 40
add_unplaced_module
improve_default focus-events off on
if is_watching; then
    redraw_on_focus
elif is_placed left || is_placed right || ! is_off @ccstatus-module; then
    improve_default status-interval 15 1
fi
