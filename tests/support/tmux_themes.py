"""Stand-ins that do to tmux's options what two popular themes do."""

# Empties status-right, fills it with jobs and sets its own interval. TPM may run it after all else.
LIKE_DRACULA = """
set -g status-interval 5
set -g status-left-length 100
set -g status-right-length 100
set -g status-style 'bg=#44475a,fg=#f8f8f2'
set -g status-left '#[bg=#50fa7b,fg=#282a36] #S '
set -g status-right ''
set -ag status-right '#[fg=#282a36,bg=#ff79c6] #(echo AC 98) '
set -ag status-right '#[fg=#f8f8f2,bg=#6272a4] Fri 09:41 '
set -g window-status-format '#[fg=#f8f8f2,bg=#44475a] #I #W '
set -g window-status-current-format '#[fg=#f8f8f2,bg=#6272a4] #I #W '
"""

# Draws status-right from options of its own, and leaves a dark foreground after a window's name.
LIKE_CATPPUCCIN = """
set -g status-left-length 100
set -g status-right-length 100
set -g status-style 'bg=#181825,fg=#cdd6f4'
set -g @theme_application '#[fg=#11111b,bg=#eba0ac] > #[fg=#cdd6f4,bg=#313244] #{pane_current_command} '
set -g @theme_session '#[fg=#11111b,bg=#a6e3a1] = #[fg=#cdd6f4,bg=#313244] #S '
set -g status-left ''
set -g status-right '#{E:@theme_application}#{E:@theme_session}'
set -g window-status-format '#[fg=#11111b,bg=#9399b2] #I #[fg=#cdd6f4,bg=#313244] #W '
set -g window-status-current-format '#[fg=#11111b,bg=#cba6f7] #I #[fg=#cdd6f4,bg=#45475a] #W '
set -ag window-status-format '#[fg=#181825,bg=#181825]'
set -ag window-status-current-format '#[fg=#181825,bg=#181825]'
"""
