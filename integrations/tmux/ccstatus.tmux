#!/bin/sh
# shellcheck source-path=SCRIPTDIR
# The tmux plugin. docs/setup.md lists its placeholders and options. `ccstatus.tmux unload` takes it out.
#
# The status line only gains references to options that are set here, so loading again updates
# everything and adds nothing. Options named @ccstatus_* are private. They also keep paths and
# templates out of formats, where a # or a % would be expanded.
#
# Themes overwrite status-right and the window formats, some of them long after the plugin has loaded.
# So what the person has not placed goes into status-format[0], which draws those options.

here=$(CDPATH='' cd -- "$(dirname "$0")" && pwd)
version=$(tmux display-message -p '#{version}')

# Prints what a tmux command does. 3.4 puts a backslash before whatever looks like a variable.
ask() {
    case $version in
    3.4) tmux -u "$@" | sed 's/\\\(\$[A-Za-z_{]\)/\1/g' ;;
    *) tmux -u "$@" ;;
    esac
}

# Prints the value of a global option, or else $2.
option() {
    value=$(ask show-options -gqv "$1")
    printf %s "${value:-${2-}}"
}

off_words='off|no|false|0'

# Whether option $1 is off. $2 is its default.
is_off() {
    option "$1" "${2-}" | grep -qixE "$off_words"
}

# Prints a format that is 1 while option $1 is off, for the options that may be set after the plugin loads.
is_off_format() {
    echo "#{m/i:*|#{$1}|*,|$off_words|}"
}

# Edits option $1 with the sed script $2. tmux would take a final ; for the end of its command.
edit() {
    before=$(option "$1")
    after=$(printf '%s\n' "$before" | sed -E "$2")
    [ "$after" = "$before" ] || tmux set-option -g -- "$1" "$(printf '%s\n' "$after" | sed '$s/;$/\\;/')"
}

# improve_default OPTION DEFAULT BETTER. Keeps a record, so that unloading can undo it.
improve_default() {
    [ "$(option "$1")" != "$2" ] || tmux set-option -g "$1" "$3" \; set-option -ga @ccstatus_improved "$1 $2 $3; "
}

# Prints each state with its mark's colours and icon, the least urgent first.
mark_styles() {
    cat <<STATES
idle colour250 colour238
working colour255 colour238 ▶
silent colour255 colour238 ◔
retrying colour255 colour238 ↻
suspended colour255 colour238 ‖
unanswered colour255 colour238 ✎
done colour16 colour114 ✓
task-failed colour231 colour131 ⚙✗
asks colour16 colour117 ?
error colour231 colour160 ✗
blocked colour16 colour214 ⚠
STATES
}

# Prints the note by which the key for command $1 is known to be ours.
key_note() {
    case $1 in
    jump) echo 'ccstatus: go to the agent that needs you' ;;
    panel) echo 'ccstatus: show agents and their tasks' ;;
    esac
}

quote() {
    printf "'%s'" "$(printf %s "$1" | sed "s/'/'\\\\''/g")"
}

has_click_ranges() {
    case $version in 3.[23] | 3.[23][a-z]) return 1 ;; esac
}

find_command() {
    wanted=$(option @ccstatus-command ccstatus)
    case $wanted in \~/*) wanted=$HOME/${wanted#??} ;; esac
    case $wanted in /*) printf %s "$wanted" && return ;; esac
    # The server has the PATH of whoever started it, which often lacks what a login shell adds.
    PATH=$PATH:$HOME/.local/bin:/opt/homebrew/bin:/usr/local/bin:$here/../../.venv/bin
    case $here in */share/ccstatus/tmux) PATH=${here%/share/*}/bin:$PATH ;; esac
    # If it is missing, the module starts to work as soon as pipx or uv has installed it.
    command -v "$wanted" || printf %s "$HOME/.local/bin/$wanted"
}

if [ "${1-}" = unload ]; then
    . "$here/unload.sh"
    exit
fi

ccstatus=$(quote "$(find_command)")
tmux set-option -g @ccstatus_command "$ccstatus"

# tmux asks a terminal for focus reports only as it attaches, so doctor must know who came before.
if is_off focus-events; then
    tmux set-option -g @ccstatus_early_clients "$(tmux list-clients -F '#{client_pid}' 2>/dev/null)"
fi

. "$here/marks.sh"
. "$here/module.sh"
. "$here/bindings.sh"

# Oh my tmux has a default interval of its own.
if is_off @ccstatus-watch off && tmux show-environment -g TMUX_CONF_LOCAL >/dev/null 2>&1; then
    improve_default status-interval 10 1
fi
