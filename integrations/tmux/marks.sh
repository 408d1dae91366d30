#!/bin/sh
# The part of ccstatus.tmux that marks each window with the most urgent @ccstatus-state of its panes.

# Prints a format for the mark in option $1, in the style $2 unless it names a colour itself.
# The style has a background, because no one colour can be seen on every theme.
coloured_mark() {
    badge="#[push-default]#[none $2]#{s/^ //:$1}#[default]#[pop-default]"
    echo "#{?#{m:*[fb]g=*,#{$1}},#{$1},#{?#{m: *,#{$1}}, ,}$badge}"
}

define_marks() {
    plain='' coloured=''
    # The most urgent state comes last, since each wraps the choice among those before it.
    while read -r state foreground background icon; do
        mark=@ccstatus-mark-$state
        tmux set-option -goq "$mark" "${icon:+ $icon}" \; \
            set-option -g "@ccstatus_mark-$state" "$(coloured_mark "$mark" "fg=$foreground bg=$background")"
        has_state="#{m:*$state*,#{P:#{@ccstatus-state}#{@ccstatus-detail}}}"
        plain="#{?$has_state,#{$mark},$plain}"
        coloured="#{?$has_state,#{E:@ccstatus_mark-$state},$coloured}"
    done <<STATES
$(mark_styles)
STATES
    tmux set-option -g @ccstatus-window "#{?#{P:#{@ccstatus-state}},$coloured,}" \; \
        set-option -g @ccstatus_title "$plain"
}

# Prints a format for what @ccstatus-marks draws after the window format $1.
added_mark() {
    echo "#{?@ccstatus-marks,#{E:@ccstatus_after-$1},}"
}

# Fills in the placeholder of the window format $1, and provides for a format that has none.
place_mark() {
    edit "$1" 's/#\{ccstatus_window\}/#{E:@ccstatus-window}/g'
    is_unwanted="#{||:$(is_off_format @ccstatus-marks),#{m:*@ccstatus-window*,#{$1}}}"
    # Most formats end in a space. A second one would put the mark nearer to the next window.
    tmux set-option -g "@ccstatus_after-$1" "#{?$is_unwanted,,#{s/^ //:#{E:@ccstatus-window}}}"
    option 'status-format[0]' | grep -qF "@ccstatus_after-$1" ||
        edit 'status-format[0]' "s/#\{T:$1\}(#\[pop-default\])?/&$(added_mark "$1")/g"
}

define_marks
place_mark window-status-format
place_mark window-status-current-format
edit set-titles-string 's/#\{(ccstatus_window|E:@ccstatus-window)\}/#{E:@ccstatus_title}/g'
