"""The plugins of Claude Code and opencode."""

import contextlib
import json
import os
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import platformdirs.unix

from ccstatus import probes
from ccstatus.commands.install.steps import State, Step
from ccstatus.config import reader
from ccstatus.model.schema import Json
from ccstatus.reading.scan import Scan
from ccstatus.sources.claude import registry
from ccstatus.system import installation, programs

_PLUGIN = "ccstatus@ccstatus"
_MARKETPLACE = "ccstatus"
CLAUDE_PLUGIN = "the Claude Code plugin, which names each prompt"
_SIGNS_OF_A_PROFILE = ("sessions", "projects", ".claude.json")  # other programs have ~/.claude-* folders too
_CLIENT_SECONDS = 60
_OPENCODE_LINKS = {"ccstatus/tui.js": "v2.mjs", "ccstatus.js": "v1.mjs"}  # the deeper one goes first


def find() -> Iterator[Step]:
    yield from _claude()
    yield from _opencode()
    yield from _link_for_hooks()


def _claude() -> Iterator[Step]:
    folders = [*os.get_exec_path(), *map(os.path.expanduser, ("~/.local/bin", "~/.claude/local"))]
    client = shutil.which("claude", path=os.pathsep.join(folders))
    usual = os.path.abspath(os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"))
    scan = Scan(probes.now_ms(), {}, {})
    scan.settings = reader.load()
    for root in registry.roots(scan):
        is_used = any(os.path.exists(f"{root}/{name}") for name in _SIGNS_OF_A_PROFILE)
        if client and (is_used or root == usual):
            yield _Profile(client, root).step()
        elif is_used:
            advice = "`claude` is not on the PATH. For its plugin, put it there and run this again."
            yield Step(root, CLAUDE_PLUGIN, "absent", advice, "")


class _Profile:
    """A folder of Claude Code's settings, which only the client's own commands may change."""

    def __init__(self, client: str, root: str) -> None:
        self._client = os.path.abspath(client)
        self._root = root
        self._folder = str(installation.integrations() / "claude")

    def step(self) -> Step:
        state: State = "partial"
        with contextlib.suppress(programs.Failed):  # the change then fails too, and says why
            plugin, marketplace = self._listed()
            if plugin.get("enabled") and marketplace.get("path") == self._folder:
                state = "in place"
            elif not plugin and not marketplace:
                state = "absent"
        return Step(self._root, CLAUDE_PLUGIN, state, self._add, self._remove)

    def _add(self) -> None:
        self._run("marketplace", "add", self._folder)
        self._run("install", _PLUGIN)

    def _remove(self) -> None:
        plugin, marketplace = self._listed()
        if plugin:
            self._run("uninstall", _PLUGIN)
        if marketplace:
            self._run("marketplace", "remove", _MARKETPLACE)

    def _listed(self) -> tuple[Json, Json]:
        """What the client says of our plugin and of our marketplace. Empty for one that it lacks."""
        try:
            plugins = {(p["id"], p.get("scope", "user")): p for p in json.loads(self._run("list", "--json"))}
            marketplaces = {m["name"]: m for m in json.loads(self._run("marketplace", "list", "--json"))}
        except (ValueError, TypeError, KeyError):
            raise programs.Failed("claude does not list its plugins as JSON: update it") from None
        return plugins.get((_PLUGIN, "user"), {}), marketplaces.get(_MARKETPLACE, {})

    def _run(self, *arguments: str) -> str:
        # To name the default folder is not the same as to name none: it moves ~/.claude.json.
        named = os.path.normpath(os.environ.get("CLAUDE_CONFIG_DIR", ""))
        is_default = self._root == os.path.expanduser("~/.claude") and self._root != named
        profile = ["-u", "CLAUDE_CONFIG_DIR"] if is_default else [f"CLAUDE_CONFIG_DIR={self._root}"]
        argv = ["env", *profile, self._client, "plugin", *arguments]
        try:
            return programs.run(argv, timeout=_CLIENT_SECONDS, cwd="/")  # where no project's settings count
        except programs.Failed as error:
            raise programs.Failed(f"claude plugin {arguments[0]}{str(error).removeprefix('env')}") from None


def _opencode() -> Iterator[Step]:
    folder = platformdirs.unix.Unix("opencode").user_config_path
    if not (shutil.which("opencode") or os.path.isdir(folder)):
        return
    shipped = installation.integrations() / "opencode"
    links = {folder / "plugins" / name: shipped / target for name, target in _OPENCODE_LINKS.items()}
    present = {link: link.readlink() for link in links if os.path.islink(link)}
    state: State = "in place" if present == links else "partial" if present else "absent"
    what = "the opencode plugin, for each opencode that starts from now on"
    yield Step(str(folder), what, state, partial(_link, links), partial(_unlink, list(present)))


def _link(links: dict[Path, Path]) -> None:
    for link, target in links.items():
        link.parent.mkdir(parents=True, exist_ok=True)
        if link.is_symlink():
            link.unlink()
        link.symlink_to(target)  # fails if the person has a file of that name


def _unlink(links: list[Path]) -> None:
    for link in links:
        link.unlink()
        with contextlib.suppress(OSError):
            link.parent.rmdir()  # only if it is empty


def _link_for_hooks() -> Iterator[Step]:
    """The link that `setup claude` of 0.2 had people make. One that pipx or uv made is theirs to remove."""
    link = Path.home() / ".local/bin/ccstatus"
    target = Path(os.path.realpath(link))
    is_managed = any(
        (target.parent.parent / name).exists() for name in ("pipx_metadata.json", "uv-receipt.toml")
    )
    is_ours = not target.exists() or target == Path(installation.command()).resolve()
    if link.is_symlink() and is_ours and not is_managed:
        advice = "the plugin no longer needs this link. Remove it before you install with pipx or uv."
        yield Step(str(link), "a link to ccstatus", "partial", advice, link.unlink)
