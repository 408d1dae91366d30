#!/bin/sh
# The tmux plugin. docs/bars.md lists its placeholders and options.
#
# Each placeholder becomes a reference to an option that is set here, so loading again updates
# everything and adds nothing. Options named @ccstatus_* are private. They also keep paths and
# templates out of formats, where a # or a % would be expanded.

here=$(CDPATH='' cd -- "$(dirname "$0")" && pwd)
version=$(tmux display-message -p '#{version}')

# What a tmux command prints. 3.4 puts a backslash before whatever looks like a variable.
ask() {
    case $version in
    3.4) tmux -u "$@" | sed 's/\\\(\$[A-Za-z_{]\)/\1/g' ;;
    *) tmux -u "$@" ;;
    esac
}

# The value of a global option, or else $2.
option() {
    value=$(ask show-options -gqv "$1")
    printf %s "${value:-${2-}}"
}

# In any of the ways that tmux's own options can be.
is_off() {
    option "$1" | grep -qixE 'off|no|0'
}

quote() {
    printf "'%s'" "$(printf %s "$1" | sed "s/'/'\\\\''/g")"
}

find_command() {
    wanted=$(option @ccstatus-command ccstatus)
    case $wanted in \~/*) wanted=$HOME/${wanted#??} ;; esac
    case $wanted in /*) printf %s "$wanted" && return ;; esac
    # The server has the PATH of whoever started it, which often lacks what a login shell adds.
    PATH=$PATH:$HOME/.local/bin:/opt/homebrew/bin:/usr/local/bin:$here/../../.venv/bin
    case $here in */lib*/python*/site-packages/*) PATH=${here%/lib*/python*}/bin:$PATH ;; esac
    # If it is missing, the module starts to work as soon as pipx or uv has installed it.
    command -v "$wanted" || printf %s "$HOME/.local/bin/$wanted"
}

# Turns #{$1} into #{E:$2} in option $3. tmux would take a final ; for the end of its command.
replace() {
    option "$3" | grep -qF "#{$1}" || return 0
    tmux set-option -g "$3" "$(option "$3" | sed "s/#{$1}/#{E:$2}/g; s/;\$/\\\\;/")"
}

# tmux cannot measure what other jobs print while it starts ours, so each gets an allowance.
cells_of_jobs() {
    echo $((8 * $(option "$1" | grep -o '#(' | wc -l)))
}

# The module for status-$1. $2 is the other side, and $3 tmux's default length for this one.
add_module() {
    windows='#{W:#{T:window-status-format}#{window-status-separator}'
    windows="$windows,#{T:window-status-current-format}#{window-status-separator}}"
    beside="#{e|+:#{T;w:status-$1},$(cells_of_jobs "status-$1")}"
    opposite="#{e|+:#{T;w:status-$2},$(cells_of_jobs "status-$2")}"
    sizes="#{client_width} #{w:$windows} $beside #{status-$1-length} $opposite #{status-$2-length}"
    module="#(exec #{@ccstatus_fit} $sizes #{@ccstatus_refresh} --viewing #{pane_id})"
    if has_click_ranges; then
        module="#[range=user|ccstatus]$module#[range=$1]"
    fi
    tmux set-option -g "@ccstatus-$1" "$module"
    replace ccstatus "@ccstatus-$1" "status-$1"

    shows_module "$1" || return 0
    improve_default "status-$1-length" "$3" 250
    improve_default status-interval 15 1
}

shows_module() {
    ask show-options -g | grep -qF "#{E:@ccstatus-$1}"
}

# improve_default OPTION DEFAULT BETTER
improve_default() {
    [ "$(option "$1")" != "$2" ] || tmux set-option -g "$1" "$3"
}

# Most urgent last: each state wraps the choice among those before it.
add_window_mark() {
    mark=
    for state in idle: 'working: ▶' 'done: ✓' 'error: ✗' 'blocked: ⚠'; do
        name=${state%%:*}
        tmux set-option -goq "@ccstatus-mark-$name" "${state#*:}"
        mark="#{?#{m:*$name*,#{P:#{@ccstatus-state}}},#{@ccstatus-mark-$name},$mark}"
    done
    tmux set-option -g @ccstatus-window "$mark"
    for format in window-status-format window-status-current-format set-titles-string; do
        replace ccstatus_window @ccstatus-window "$format"
    done
}

# The commands that key $2 runs in table $1, in the form that if-shell takes.
# All keys are listed, because tmux 3.7 prints nothing when it is asked for one.
binding() {
    ask list-keys | sed -nE "s/ \\\\; / ; /g; s/^bind-key +(-r +)?-T +$1 +$2 +//p"
}

# Whether prefix key $1 is unbound, or bound by this plugin with the note $2.
is_free_or_ours() {
    [ -z "$(binding prefix "$1")" ] || ask list-keys -N | grep -qE "(^| )$1 +$2\$"
}

# bind_key OPTION KEYS NOTE COMMAND... Binds the key in the option, or else the first of KEYS that is free.
bind_key() {
    key=$(option "$1") note="ccstatus: $3"
    for candidate in $2; do
        [ -z "$key" ] && is_free_or_ours "$candidate" "$note" && key=$candidate
    done
    shift 3
    [ "${key:-off}" = off ] || tmux bind-key -N "$note" "$key" "$@"
}

has_click_ranges() {
    case $version in 3.[23] | 3.[23][a-z]) return 1 ;; esac
}

# bind_click KEY CONDITION ON_MODULE. Any other click does what it did before.
bind_click() {
    before=$(binding root "$1")
    case $before in *'#{@ccstatus_command}'*) return ;; esac
    tmux bind-key -T root "$1" if-shell -F "$2" "$3" "$before"
}

add_click() {
    if has_click_ranges; then
        bind_click MouseDown1Status '#{==:#{mouse_status_range},ccstatus}' "run-shell -b '$jump'"
        return
    fi
    # Before 3.4 tmux tells only which side was clicked, so a click there does both things.
    for side in left:MouseDown1StatusLeft right:MouseDown1StatusRight; do
        shows_module "${side%:*}" || continue
        bind_click "${side#*:}" 1 "run-shell -b '$jump' ; $(binding root "${side#*:}")"
    done
}

ccstatus=$(quote "$(find_command)")
refresh="$ccstatus --format tmux"
is_off @ccstatus-notify || refresh="$refresh --notify"
template=$(option @ccstatus-template)
[ -z "$template" ] || refresh="$refresh --template=$(quote "$template")"
tmux set-option -g @ccstatus_command "$ccstatus" \; \
    set-option -g @ccstatus_refresh "$refresh" \; \
    set-option -g @ccstatus_fit "$(quote "$here/fit.sh") $(quote "$(option @ccstatus-max-width 120)")"

add_module left right 10
add_module right left 40
add_window_mark

# Output or a failure would put the pane into view mode. jump has its own way to tell the person.
jump='#{@ccstatus_command} jump >/dev/null 2>&1 || true'
bind_key @ccstatus-jump-key 'g a M-g' 'go to the agent that needs you' run-shell -b "$jump"
bind_key @ccstatus-panel-key 'G A M-G' 'show agents and their tasks' display-popup -EE -w 90% -h 90% "$ccstatus panel"
is_off @ccstatus-click || add_click
