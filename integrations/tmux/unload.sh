#!/bin/sh
# The part of ccstatus.tmux that takes the plugin out of a running server, for `ccstatus uninstall`.

# tmux ends a job only when another takes its place, so a watcher would go on announcing.
end_jobs() {
    tmux set-option -g @ccstatus_job : \; set-option -g @ccstatus_view_job :
    clients=$(tmux list-clients -F '#{client_name}')
    for client in $clients; do
        tmux refresh-client -S -t "$client"
    done
    [ -z "$clients" ] || sleep 1 # for the redraw, and for a refresh that is still marking panes
}

restore_formats() {
    edit 'status-format[0]' '
        s/#\{E:@ccstatus_unplaced\}//g
        s/#\{\?@ccstatus-marks,#\{E:@ccstatus_after-[a-z-]+\},\}//g
        s/#\{\?@ccstatus_command,, ! ccstatus is not installed\}//g'
    for side in left right; do
        edit "status-$side" "s/#\{E:@ccstatus-$side\}/#{ccstatus}/g"
    done
    for format in window-status-format window-status-current-format set-titles-string; do
        edit "$format" 's/#\{E:@ccstatus(-window|_title)\}/#{ccstatus_window}/g'
    done
}

# An option that the person has changed since stays as it is.
restore_defaults() {
    option @ccstatus_improved | tr ';' '\n' | while read -r name default better; do
        [ "$(option "$name")" != "$better" ] || tmux set-option -g "$name" "$default"
    done
    mark_styles | while read -r state _ _ icon; do
        [ "$(option "@ccstatus-mark-$state")" != "${icon:+ $icon}" ] || tmux set-option -gqu "@ccstatus-mark-$state"
    done
}

# Prints the commands that give the keys back what they did. A click of ours holds that as its last argument.
earlier_bindings() {
    ask list-keys | sed -nE '/^bind-key +-T root +MouseDown1Status[A-Za-z]* +if-shell .*@ccstatus_command/ {
        s/if-shell -F [^ ]+ "([^"\\]|\\.)*" //
        s/^bind-key (.*) '\'\''$/unbind-key \1/
        p
    }'
    for command in jump panel; do
        ask list-keys -N -P '' -T prefix | sed -nE "s/^ *([^ ]+) +$(key_note "$command")\$/\1/p" | while read -r key; do
            tmux unbind-key "$key"
            option "@ccstatus_displaced-$key" && echo
        done
    done
}

# Prints the commands that unset our hooks, and our options in each scope. The person's settings stay.
unsetting_commands() {
    { tmux show-hooks -g && tmux show-hooks -gw; } | sed -nE 's/^([^ ]+) .*@ccstatus_.*/set-hook -gu \1/p'
    tmux list-panes -aF '#{pane_id}' 2>/dev/null | while read -r pane; do
        echo "set-option -pqu -t '$pane' @ccstatus-state; set-option -pqu -t '$pane' @ccstatus-detail"
    done
    tmux show-options -g |
        sed -nE "s/^(@ccstatus(_[^ ']+|-left|-right|-window|-command|-marks)) .*/set-option -gqu '\1'/p"
}

set -e
end_jobs
restore_formats
restore_defaults
commands=$(earlier_bindings && unsetting_commands)
printf '%s\n' "$commands" | tmux source-file -
