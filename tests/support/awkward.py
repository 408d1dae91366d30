"""Text that a bar would take for markup. Each is short enough to be a whole label."""

FOR_TMUX = (
    "fix #12 C# ${#arr[@]} date +%H 100%",
    "#Help #S #FF0000 a ## b ### Title",
    '#[derive(Debug)] #[fg=red]x "#{name}"',
    "#(touch ran) a#,b #} c open #[x ##[ #",
)
FOR_WAYBAR = (
    "a && b Vec<String> < in > <b>x</b>",
    "a &amp; b {} {0} {text} 100% %s \"q\" 'q'",
    r"C:\xampp\new \u0041",
)
FOR_POLYBAR = (
    "curl -w %{http_code} %{F#f00}red %{r}b",
    "%{A1:touch ran:}click%{A} \\%{x} %%{y}",
    "100% %% %output% %pid% ${env:HOME} <b>",
)
ALL = (*FOR_TMUX, *FOR_WAYBAR, *FOR_POLYBAR)
FOLDER = 'it\'s a "dir" #S ## 50%H $x;'
