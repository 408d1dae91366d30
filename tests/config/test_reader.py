"""Reading config.toml: clean files, files as people save them, mistakes, and the page that documents it."""

import re
import tomllib
from uuid import uuid4

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccstatus import config
from ccstatus.config import reader
from ccstatus.model import limits
from tests.support.sandbox import REPOSITORY

PAGE = (REPOSITORY / "docs/settings.md").read_text("utf-8")
EXAMPLE = re.search(r"```toml\n(.*?)```", PAGE, re.DOTALL)[1]


def parse(content):
    """Reads it as a file that has had no earlier content."""
    return reader.read(f"/{uuid4()}/config.toml", content)


def dotted(table, prefix=""):
    flat = {}
    for key, value in table.items():
        flat |= dotted(value, f"{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


def test_the_page_has_every_key_with_its_default():
    documented = dict(re.findall(r"^\| `([a-z_.]+)` \| `?(.+?)`? \|", PAGE, re.MULTILINE))
    assert documented.pop("remote.host") == "required"
    defaults = config.defaults()
    assert (documented.pop("notify.tmux"), defaults["notify"].pop("tmux")) == ("unset", None)
    (remote,) = parse(b'[[remote]]\nhost = "devbox"')[0]["remote"]
    del remote["host"]
    assert {key: tomllib.loads(f"value = {value}")["value"] for key, value in documented.items()} == dotted(
        {**defaults, "remote": remote}
    )


def test_the_example_on_the_page(sandbox):
    expected = config.defaults()
    expected["roots"] = [f"{sandbox.home}/work/claude-profile"]
    expected["ignore"] = ["scratch-*", f"{sandbox.home}/experiments"]
    expected["icons"] = "nerd"
    expected["colors"]["working"] = "#5fafff"
    expected["notify"]["finished"] = True
    expected["remote"] = [{"host": "devbox", "command": []}]
    assert parse(EXAMPLE.encode()) == (expected, [])


@pytest.mark.parametrize(
    "content",
    [
        EXAMPLE.replace("\n", "\r\n").encode(),
        EXAMPLE.encode("utf-8-sig"),
        EXAMPLE.replace("\n", "\r\n").encode("utf-8-sig"),
        EXAMPLE.replace("\n", "  # für später\n").encode(),
        EXAMPLE.rstrip().encode(),
    ],
    ids=["crlf", "bom", "both", "comments", "no-final-newline"],
)
def test_however_it_was_saved(content):
    assert parse(content) == parse(EXAMPLE.encode())


def test_an_empty_file():
    assert parse(b"") == (config.defaults(), [])


@pytest.mark.parametrize(
    ("content", "key", "cure"),
    [
        ("icons = ascii", "icons: ", "(at line 1, column 9); text needs quotes"),
        ("\r\nshow_idle = True\r\n", "show_idle: ", "(at line 2, column 13); text needs quotes, and true"),
        ("icons = “ascii”", "icons: ", "found a left double quotation mark"),
        ("show_idle =\N{NO-BREAK SPACE}true", "show_idle: ", "found a no-break space"),
        ("show_idle: true", "show_idle: ", "Expected '='"),
        ("```toml\nshow_idle = true\n```", "not valid TOML", "remove the ``` lines"),
        ("show_idle = true\nshow_idle = false\n", "show_idle: ", "Cannot overwrite a value (at line 2"),
        ("show_idle = true\rmenu_alerts = true\r", "show_idle: ", "its lines end in CR alone"),
        ('roots = ["~/a"', "not valid TOML", "Unclosed array"),
        ("roots = " + "[" * 5000, "not valid TOML", "recursion"),
        ("show_idel = true", "show_idel: ", "unknown setting; did you mean show_idle?"),
        ("Show-Idle = true", "Show-Idle: ", "did you mean show_idle?"),
        ("[colours]\nidle = '#888'", "colours: ", "did you mean colors?"),
        ("[[remotes]]\nhost = 'devbox'", "remotes: ", "did you mean remote?"),
        ("[notify]\nshow_idle = true", "notify.show_idle: ", "it belongs above the first [table]"),
        ("delay = 5", "delay: ", "it belongs under [notify]"),
        ("volume = 11", "volume: ", "unknown setting"),
        ('show_idle = "true"', "show_idle: ", "expected true or false, without quotes"),
        ("show_idle = 1", "show_idle: ", "expected true or false"),
        ('roots = "~/a"', "roots: ", "expected a list of texts"),
        ("roots = [1]", "roots: ", "expected a list of texts"),
        ("icons = 1", "icons: ", "expected text in quotes"),
        ("notify = true", "notify: ", "expected a [table]"),
        ('notify.delay = "5"', "notify.delay: ", "expected a number, without quotes"),
        ('notify.delay = "5m"', "notify.delay: ", "seconds, such as 300 for five minutes"),
        ("notify.delay = 5m", "notify.delay: ", "seconds, such as 300 for five minutes"),
        ("notify.delay = true", "notify.delay: ", "expected a number"),
        ("notify.delay = -1", "notify.delay: ", "expected 0 to 3600 seconds"),
        ("notify.delay = nan", "notify.delay: ", "expected 0 to 3600 seconds"),
        ('notify.command = "say hello"', "notify.command: ", "expected a list of texts"),
        ('notify.command = ["a\\u0000"]', "notify.command: ", "NUL"),
        ('roots = ["profile"]', "roots: ", "expected a path that starts with / or ~"),
        ('roots = ["$UNSET/profile"]', "roots: ", "expected a path that starts with / or ~"),
        ('tabby.folder = "spool"', "tabby.folder: ", "expected a path"),
        ('ignore = [""]', "ignore: ", "an empty pattern would fit every session"),
        ('icons = "ASCII"', "icons: ", 'expected "default", "ascii" or "nerd"'),
        ('colors.idle = "grey"', "colors.idle: ", 'expected a colour such as "#ffaf00"'),
        ('colors.idle = "#888]#(id)"', "colors.idle: ", "expected a colour"),
        ('[remote]\nhost = "devbox"', "remote: ", "with two brackets"),
        ('[[remote]]\ncommand = ["docker"]', "remote.host: ", "missing"),
        ('[[remote]]\nhost = "-oProxyCommand=id"', "remote.host: ", "expected a name as ssh takes it"),
        ('[[remote]]\nhost = "box"\ncomand = ["docker"]', "remote.comand: ", "did you mean command?"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named_with_its_key_and_cure(content, key, cure):
    settings, (mistake,) = parse(content.encode())
    assert settings == config.defaults() | {"hide_labels": "not valid TOML" in mistake}
    assert mistake.startswith(key)
    assert cure in mistake


@pytest.mark.parametrize("encoding", ["utf-16", "latin-1"])
def test_another_encoding(encoding):
    assert parse('ignore = ["café"]'.encode(encoding))[1] == ["not UTF-8 text; save it as UTF-8"]


def test_the_size_limit():
    assert parse(b"#" * limits.SMALL_FILE_BYTES)[1] == []
    assert parse(b"#" * (limits.SMALL_FILE_BYTES + 1))[1] == ["larger than 64 KiB"]


def test_every_mistake_is_named_and_the_rest_holds():
    settings, mistakes = parse(
        b'icons = 1\nshow_idle = true\nremote = [{host = "a"}, {host = "a"}, {host = "b"}]\n'
        b"[notify]\ndelay = 10\nbel = true"
    )
    assert (settings["show_idle"], settings["notify"]["delay"]) == (True, 10)
    assert [remote["host"] for remote in settings["remote"]] == ["a", "b"]
    assert mistakes == [
        "icons: expected text in quotes",
        "notify.bel: unknown setting; did you mean bell?",
        "remote.host: a is listed twice (in [[remote]] number 2)",
    ]


@pytest.mark.parametrize("line", ['command = ["push" "s3cret"]', "command = s3cret", 'command = "s3cret"'])
def test_a_mistake_never_quotes_a_command(line):
    (mistake,) = parse(f"[notify]\n{line}".encode())[1]
    assert "s3cret" not in mistake


@given(st.integers(0, len(EXAMPLE)), st.integers(0, 3), st.text("\"'[]{}=#.,\\~$\r\n\0 \xa0é1a", max_size=3))
def test_no_slip_of_the_hand_breaks_the_reader(place, removed, typed):
    settings, _ = parse((EXAMPLE[:place] + typed + EXAMPLE[place + removed :]).encode())
    assert {key: type(value) for key, value in dotted(settings).items()} == {
        key: type(value) for key, value in dotted(config.defaults()).items()
    }


@pytest.mark.parametrize(
    "content",
    [
        *(f"hide_labels = {value}" for value in ("True", '"true"', "1", "yes", "[]")),
        *(f"{key} = true" for key in ("hide_label", "hide-labels", "hideLabels", "hide_lables", "hide")),
        "show_labels = false",
        "[notify]\nhide_labels = true",
        '[[remote]]\nhost = "box"\nhide_labels = true',
    ],
)
def test_labels_are_hidden_if_that_was_meant(content):
    settings, mistakes = parse(content.encode())
    assert (settings["hide_labels"], len(mistakes)) == (True, 1)


@pytest.mark.parametrize(
    "content",
    [
        'ignore = "client-*"',
        "ignore = [client-*]",
        'ignore = ("client-*")',
        "ignore = {client-*}",
        'ignore += ["client-*"]',
        "ignore = client-*\nshow_idle = true",
        "ignore: [“client-*”]",
        'ignore = ["client-*", ""]',
        'ignore = [\n  "client-*",  # not "shop"\n\n[notify]\nbell = true',
        'ignored = ["client-*"]\nroots = ["/srv"]',
        '[ignore]\npaths = ["client-*"]',
        'exclude = ["client-*"]',
        'Ignroe = ["client-*"]',
        'ignore_patterns = ["client-*"]',
        '[notify]\nignore = ["client-*"]',
        'ignore = ["client-*"]\nicons = nerd',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_sessions_are_ignored_if_that_was_meant(content, encoding):
    settings, mistakes = parse(content.encode(encoding))
    assert (settings["ignore"], len(mistakes)) == (["client-*"], 1)


@pytest.mark.parametrize(
    "content",
    [
        *(f"[notify]\ndesktop = {value}" for value in ("False", '"false"', "0", "off")),
        "[notify]\ndekstop = false",
        "[notifications]\ndesktop = false",
        "[colors]\nnotify.desktop = false",
        'notify = {bell = true, desktop = "no"}',
        "desktop = false",
        "notify_desktop = false",
        "notify = false",
        "[notify]\nenabled = false",
    ],
)
def test_the_desktop_gets_nothing_if_that_was_meant(content):
    settings, mistakes = parse(content.encode())
    assert (settings["notify"]["desktop"], len(mistakes)) == (False, 1)


def test_a_mistake_elsewhere_switches_nothing_on_or_off():
    content = """
        # ignore = ["shop"]
        hide_labels = false
        show_idel = true
        roots = ["/srv/a.desktop", "/srv/b,ignore=c"]
        [notify]
        desktop = true
        command = ["sh", "-c", "notify.desktop --hide"]
    """
    settings, _ = parse(content.encode())
    assert (settings["hide_labels"], settings["ignore"], settings["notify"]["desktop"]) == (False, [], True)
