#!/bin/sh
# TPM runs only what is at the root of a repository.
exec "$(dirname "$0")/integrations/tmux/ccstatus.tmux"
