"""What a process's command line says: whether it is a helper that is meant to stay, and what to call it."""

import contextlib
import os
import re
import shlex

import psutil

from ccstatus.model import limits, text
from ccstatus.system import process

_SHELLS = ("sh", "bash", "dash", "zsh", "fish")
_HELPERS = {
    *("tmux", "screen", "SCREEN", "zellij"),
    *("ssh-agent", "gpg-agent", "dirmngr", "keyboxd", "dbus-daemon", "dbus-launch", "gnome-keyring-daemon"),
    *("xclip", "xsel", "wl-copy", "chrome_crashpad_handler", "at-spi-bus-launcher", "catatonit"),
    *("code", "code-insiders", "codium", "cursor", "windsurf", "zed", "zed-editor"),
    *("sublime_text", "idea", "pycharm", "webstorm", "gvim", "emacs"),
    *("watchman", "sccache", "adb", "eslint_d", "prettierd"),
}
# Programs that are helpers only with certain arguments. A line begins with the program's own name.
_HELPER_LINES = r"""(?xs)
      ^git\b .* \b(fsmonitor--daemon | credential-cache--daemon | gc | maintenance)\b
    | ^ssh:\ .*\[mux\] | ^ssh\ (.*\ )?-[fnNqT]*M                          # a control master
    | ^(firefox | chrome | chromium | brave | msedge) (?!.*-headless)     # a browser that the person sees
    | ^(claude\ daemon | codex\ app-server | opencode\ serve\ --(service|stdio))
    # Build daemons
    | ^bazel\( | GradleDaemon | KotlinCompileDaemon | mvnd\.home | VBCSCompiler | /nodemode:
    | /nx/.*/daemon/ | ^(turbo|op)\ .*daemon | ^biome\ __run_server | ^rubocop\ --server
    # Scripts, among them our own workers and the shell that waits for a click on a notification
    | ^[Pp]ython\S* (\ -\w+)*\ (\S*[/.]|from\ |/[^-]*/bin/)? (ccstatus|ccstatus\.system|dmypy) (\ |$)
    | ^sh\ .*(notify-send\ --app-name=ccstatus | /xdg-open\ )
"""


def is_helper(pid: int) -> bool:
    program, *arguments = _words(pid) or [""]
    name = os.path.basename(program)
    return name in _HELPERS or bool(re.search(_HELPER_LINES, " ".join([name, *arguments])))


def only_waits_for_helpers(pid: int) -> bool:
    """Whether it is a shell whose children are all helpers. Raises psutil.Error."""
    shell = psutil.Process(pid)
    children = shell.children() if shell.name() in _SHELLS else []
    return bool(children) and all(is_helper(child.pid) for child in children)


def label(pipeline: list[int]) -> str:
    """The command of a pipeline of processes, fit to be stored."""
    return text.label(" | ".join(map(_command, pipeline)))


def _command(pid: int) -> str:
    words = _words(pid)
    if words and os.path.basename(words[0]) in _SHELLS and "shell-snapshots" in words[-1]:
        with contextlib.suppress(ValueError):
            script = shlex.split(words[-1])[::-1]
            return script[script.index("eval") - 1]  # Claude Code sets a shell up, then evaluates the call
    return " ".join([*words[:1], *map(_argument, words[1 : limits.LABEL_CHARACTERS])])


def _argument(word: str) -> str:
    """An argument as it is typed. It is masked by itself too, as our quotes could hide a secret's end."""
    if not re.search(r"[\s;|&<>()]", word):
        return word
    flag = word[: word.index("=") + 1] if re.match(r"-[\w.-]+=", word) else ""
    return f"{flag}'{text.label(word.removeprefix(flag))}'"


def _words(pid: int) -> list[str]:
    words = process.ask(pid, psutil.Process.cmdline) or []
    return list(filter(None, words))  # a program that sets its title leaves gaps
