"""Finds what a settings file with a mistake was meant to keep private. It can only show or send less."""

import difflib
import os
import re

from ccstatus.model.schema import Settings

_QUOTES = "\"'“”‘’„"
_COMMENT_OR_QUOTED = re.compile(r"""#.*|("[^"\n]*"|'[^'\n]*')""")
# A key, or else a quoted value, which is passed over.
_KEY = re.compile(
    r"""(?:^|[{,.])[ \t]*(["']?)(\w[\w-]*)\1[ \t]*(?:\+=|[=: ])[ \t]*|"[^"\n]*"|'[^'\n]*'""", re.M
)
_LIST_ITEM = re.compile(
    rf"[{_QUOTES}]([^{_QUOTES}\n]*)[{_QUOTES}]?|([^\s,\[\](){{}}{_QUOTES}][^,\])}}\n]*)|(\])"
)
# A setting that was written as a table, with the first key in it: `[ignore] paths`, `[notify] enabled`.
_AS_TABLE = re.compile(r"^\[+(?:(ignore\w*|exclude)\]+\s*\w+|(notify)\]\s*enabled?)", re.M)
_ON = ("true", "yes", "on", "1")
_OFF = ("false", "no", "off", "0")


def restrict(settings: Settings, content: bytes) -> None:
    """Applies `hide_labels`, `ignore` and `notify.desktop`, however spelled and wherever placed."""
    document = content.replace(b"\0", b"").decode(errors="replace").lstrip("\ufeff\ufffd")  # UTF-16 too
    document = _COMMENT_OR_QUOTED.sub(r"\1", document.replace("\r", "\n").replace("\xa0", " "))
    document = _AS_TABLE.sub(r"\1\2", document)
    for key in _KEY.finditer(document):
        name = (key[2] or "").lower()
        value = re.match(r"\W?(\w*)", document[key.end() : key.end() + 8].lower())
        word = value[1] if value else ""
        meant = difflib.get_close_matches(name, ("hide_labels", "ignore", "desktop", "notify"), 1, 0.7)
        if meant == ["hide_labels"] or name == "hide":
            # `show_labels = false` is a near miss too
            settings["hide_labels"] |= word not in (_OFF if name.startswith("hi") else ())
        elif meant == ["ignore"] or name.startswith(("ignore", "exclude")):
            settings["ignore"] = list(dict.fromkeys([*settings["ignore"], *_patterns(document, key.end())]))
        elif meant == ["desktop"] or "desktop" in name:
            settings["notify"]["desktop"] &= word in _ON and not name.startswith(("no_", "no-", "dis"))
        elif meant == ["notify"] and word in _OFF:
            settings["notify"]["desktop"] = False


def _patterns(document: str, start: int) -> list[str]:
    """The items of a list, which may lack its quotes, commas or brackets."""
    end = re.compile(r"\n[ \t]*(?:\[|[\w.]+ *=)|\Z" if document.startswith("[", start) else r"\n|\Z")
    stop = next(end.finditer(document, start)).start()
    found = []
    for quoted, bare, closing in _LIST_ITEM.findall(document, start, stop):
        if closing:
            break
        found.append((quoted or bare).strip().replace("\ufffd", "?"))  # a letter in another encoding
    return [os.path.expanduser(os.path.expandvars(pattern)) for pattern in found if pattern]
