"""The sessions of the demo: an afternoon in the worktrees of a web shop."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from ccstatus.commands.demo.client import Client

_MINUTE = 60


@contextlib.contextmanager
def busy_afternoon(root: Path) -> Iterator[dict[str, Client]]:
    """The sessions by name, alive in the config directory `root` until the end of `with`.

    Their folders are made beside `root`. The finished turns are news only if ccstatus ran before them.
    """
    with contextlib.ExitStack() as alive:
        clients = {}

        def session(name: str, title: str, minutes_ago: int) -> Client:
            folder = root.parent / name if name == "dotfiles" else _worktree(root.parent / "code", name)
            client = clients[name] = alive.enter_context(Client(root, "busy", str(folder)))
            client.set_status("busy", age=minutes_ago * _MINUTE, name=title, nameSource="auto")
            client.transcript.age = minutes_ago * _MINUTE
            client.transcript.prompt(title)
            return client

        login = session("login", "Fix the redirect after login", 25)
        _shell(login, "Serve the shop", "npm run dev", "GET /login 302 4 ms\nGET /account 200 11 ms\n")
        login.ask("Bash", {"command": "deploy staging", "description": "Deploy to staging"}, age=4 * _MINUTE)

        billing = session("billing", "Add VAT to invoices", 14)
        billing.ask("Edit", {"file_path": f"{billing.entry['cwd']}/db/schema.sql"}, age=2 * _MINUTE)

        dotfiles = session("dotfiles", "Tidy the shell config", 18)
        _finish(dotfiles, "The aliases are now in one place.\n\nShould I delete the old aliases file?", 9)

        search = session("search", "Speed up the search", 40)
        _finish(search, "A query now takes 40 ms, down from 900. All 212 tests pass.", 6)

        checkout = session("checkout", "Find the flaky checkout test", 12)
        _shell(checkout, "Run it 200 times", "pytest -k checkout --count 200", "........F......... [ 41%]")
        checkout.transcript.age = 20
        checkout.transcript.call("Bash", {"command": "git bisect run make test"}, started=True)

        upgrade = session("upgrade", "Move to Django 6", 7)
        reviewer = upgrade.transcript.agent(upgrade.transcript.subagent("Review the migrations"))
        reviewer.age = 30
        reviewer.tool("Grep", {"pattern": "index_together"})

        emails = session("emails", "Translate the order emails", 5)
        _shell(emails, "Build the previews", "make previews", "rendered 18 of 64\n")
        emails.transcript.age = 5
        emails.transcript.call(
            "Write", {"file_path": f"{emails.entry['cwd']}/mail/de/order.html"}, started=True
        )
        yield clients


def _worktree(code: Path, branch: str) -> Path:
    """Makes as much of a linked worktree of the shop as tells its branch."""
    git_folder = code / "shop/.git/worktrees" / branch
    git_folder.mkdir(parents=True)
    (git_folder / "HEAD").write_text(f"ref: refs/heads/{branch}\n")
    (git_folder / "commondir").write_text("../..\n")
    folder = code / f"shop-{branch}"
    folder.mkdir()
    (folder / ".git").write_text(f"gitdir: {git_folder}\n")
    return folder


def _shell(client: Client, description: str, command: str, output: str) -> None:
    client.transcript.output(client.transcript.shell(description, command)).write_text(output)


def _finish(client: Client, reply: str, minutes_ago: int) -> None:
    client.transcript.age = minutes_ago * _MINUTE
    client.transcript.reply(reply)
    client.set_status("idle", age=minutes_ago * _MINUTE)
