#!/bin/sh
# Sets `room` to the width that is left for the module on a client's status line. All sizes are in cells.
# The plugin puts this text into its job, which saves starting a second shell.

widest=$1 client=$2 windows=$3
beside=$4 own_limit=$5 # the other text on the module's side, and that side's status-*-length
opposite=$6 opposite_limit=$7
shift 7

case $widest in 0* | *[!0-9]*) echo '! @ccstatus-max-width: expected a number, 1 or more' && exit ;; esac

# To tmux, a length of 0 is no limit.
[ "$own_limit" -gt 0 ] || own_limit=$client
[ "$opposite_limit" -gt 0 ] || opposite_limit=$client

free=$((client - beside - (opposite < opposite_limit ? opposite : opposite_limit)))
room=$((free - windows))
# Who needs you matters more than the end of a long list of windows.
for floor in 16 $((client * 2 / 5)); do
    [ "$room" -ge "$floor" ] || room=$floor
done
for limit in "$free" $((own_limit - beside)) "$widest"; do
    [ "$room" -le "$limit" ] || room=$limit
done
[ "$room" -gt 0 ] || room=1
