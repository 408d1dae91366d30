"""Five sessions with tasks of every kind: one blocked, three working and one idle.

`python -m tests.support.scene FOLDER` writes their transcripts, for Claude Code to resume.
"""

import argparse
import contextlib
import shlex
from collections.abc import Iterator
from pathlib import Path

from tests.support.fake_client import Client

_MINUTE = 60


@contextlib.contextmanager
def busy_afternoon(root: Path, projects: Path = Path("/home/dev")) -> Iterator[dict[str, Client]]:
    """The sessions by name, alive in the config directory `root` until the end of `with`."""
    with contextlib.ExitStack() as alive:
        clients = {}

        def session(folder: str, title: str, status: str, minutes_ago: int) -> Client:
            client = clients[folder] = alive.enter_context(Client(root, status, str(projects / folder)))
            client.begin(title, status, age=minutes_ago * _MINUTE)
            return client

        shop = session("shop", "Fix the cart", "busy", 12)
        server = shop.transcript.shell("Serve the shop", "npm run dev")
        shop.transcript.output(server).write_text(
            "".join(f"GET /cart/{n} 200 {n % 7 + 3} ms\n" for n in range(40))
        )
        shop.ask("Bash", {"command": "deploy staging", "description": "Deploy to staging"}, age=4 * _MINUTE)

        api = session("api", "Speed up the search", "busy", 7)
        api.transcript.age += 1  # so that its two tasks keep their order
        api.transcript.shell("Run the load test", "make load-test")
        api.transcript.age -= 1
        review = api.transcript.agent(api.transcript.subagent("Review the query planner"))
        review.tool("Read", {"file_path": str(projects / "api/planner.py")})

        session("blog", "Draft the release notes", "busy", 2).transcript.mcp_task(task="k1")
        session("infra", "Audit the firewall rules", "busy", 21).transcript.workflow("Check every region")

        docs = session("docs", "Watch the link checker", "shell", 9)
        docs.transcript.event(docs.transcript.monitor("Broken links", "tail -f links.log"), "3 broken links")
        docs.transcript.reply("I will tell you what it finds.")
        yield clients


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m tests.support.scene",
        description="Writes five transcripts, one with monitor events, and prints how to resume them.",
    )
    parser.add_argument(
        "folder", type=Path, help="a config directory for Claude Code; no file in it is changed"
    )
    root = parser.parse_args().folder.resolve()
    try:
        with busy_afternoon(root, root / "code") as clients:
            for client in clients.values():
                client.exit()
                cwd = client.entry["cwd"]
                Path(cwd).mkdir(parents=True, exist_ok=True)
                resume = ["env", f"CLAUDE_CONFIG_DIR={root}", "claude", "--resume", client.session_id]
                print(f"cd {shlex.quote(cwd)} && {shlex.join(resume)}")
    except OSError as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
