#!/bin/sh
# shellcheck disable=SC2154
# The part of ccstatus.tmux that binds its two keys and the click.

# Prints the commands that key $2 runs in table $1, in the form that if-shell takes.
# All keys are listed, because tmux 3.7 prints nothing when it is asked for one.
binding() {
    ask list-keys | sed -nE "s/ \\\\; / ; /g; s/^bind-key +(-r +)?-T +$1 +$2 +//p"
}

# Whether prefix key $1 is unbound, or bound by this plugin with the note $2.
is_free_or_ours() {
    [ -z "$(binding prefix "$1")" ] || ask list-keys -N | grep -qE "(^| )$1 +$2\$"
}

# Keeps what prefix key $1 does as a command, so that unloading can bind it again.
keep_binding() {
    does=$(binding prefix "$1")
    [ -n "$does" ] || return 0
    its_note=$(ask list-keys -N -P '' -T prefix | sed -nE "s/^ *$1 +//p")
    repeats=$(ask list-keys | sed -nE "s/^bind-key +(-r) +-T +prefix +$1 .*/\1/p")
    tmux set-option -g "@ccstatus_displaced-$1" \
        "bind-key $repeats ${its_note:+-N $(quote "$its_note")} $(quote "$1") $(quote "$does")"
}

# bind_key NAME KEYS COMMAND... Binds the key in @ccstatus-NAME-key, or else the first of KEYS that is free.
bind_key() {
    name=$1 key=$(option "@ccstatus-$1-key") note=$(key_note "$1")
    for candidate in $2; do
        [ -z "$key" ] && is_free_or_ours "$candidate" "$note" && key=$candidate
    done
    shift 2
    [ "${key:-off}" != off ] || return 0
    is_free_or_ours "$key" "$note" || keep_binding "$key" 2>/dev/null
    tmux bind-key -N "$note" "$key" "$@" \; set-option -g "@ccstatus_key-$name" "$key"
}

# Prints the shell command for a jump with the flags $1.
# Output or a failure would put the pane into view mode. jump has its own way to tell the person.
jump() {
    echo "#{@ccstatus_command} jump ${1:+$1 }>/dev/null 2>&1 || true"
}

# bind_click KEY CONDITION ON_MODULE. Any other click does what it did before.
bind_click() {
    before=$(binding root "$1")
    case $before in
    *"$(jump --first)"*) ;;
    *) tmux bind-key -T root "$1" if-shell -F "$2" "$3" "$before" ;;
    esac
}

add_click() {
    on_module="run-shell -b '$(jump --first)'"
    if has_click_ranges; then
        bind_click MouseDown1Status '#{==:#{mouse_status_range},ccstatus}' "$on_module"
        return
    fi
    # Before 3.4 tmux tells only which side was clicked, so a click there does both things.
    if is_placed left; then
        bind_click MouseDown1StatusLeft 1 "$on_module ; $(binding root MouseDown1StatusLeft)"
    fi
    if is_placed right || ! { is_placed left || is_off @ccstatus-module; }; then
        bind_click MouseDown1StatusRight 1 "$on_module ; $(binding root MouseDown1StatusRight)"
    fi
}

bind_key jump 'g a M-g' run-shell -b "$(jump)"

# The panel shows a pane's whole width only if it has no border, which tmux 3.2 cannot leave out.
case $version in 3.2*) flags=-EE ;; *) flags=-BEE ;; esac
bind_key panel 'G A M-G' display-popup "$flags" -w 100% -h 100% "$ccstatus panel"

is_off @ccstatus-click || add_click
