"""Five sessions with tasks of every kind: one blocked, three working and one idle."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from tests.support.fake_client import Client

_MINUTE = 60


@contextlib.contextmanager
def busy_afternoon(root: Path) -> Iterator[dict[str, Client]]:
    """The sessions by name, alive in the config directory `root` until the end of `with`."""
    with contextlib.ExitStack() as alive:
        clients = {}

        def session(folder: str, title: str, status: str, minutes_ago: int) -> Client:
            client = clients[folder] = alive.enter_context(Client(root, status, f"/home/dev/{folder}"))
            client.set_status(status, age=minutes_ago * _MINUTE, name=title, nameSource="auto")
            client.transcript.age = minutes_ago * _MINUTE
            client.transcript.prompt(title)
            return client

        shop = session("shop", "Fix the cart", "busy", 12)
        server = shop.transcript.shell("Serve the shop", "npm run dev")
        shop.transcript.output(server).write_text(
            "".join(f"GET /cart/{n} 200 {n % 7 + 3} ms\n" for n in range(40))
        )
        shop.ask("Bash", {"command": "deploy staging", "description": "Deploy to staging"}, age=4 * _MINUTE)

        api = session("api", "Speed up the search", "busy", 7)
        api.transcript.shell("Run the load test", "make load-test")
        review = api.transcript.agent(api.transcript.subagent("Review the query planner"))
        review.tool("Read", {"file_path": "/home/dev/api/planner.py"})

        session("blog", "Draft the release notes", "busy", 2).transcript.mcp_task("tickets", "export")
        session("infra", "Audit the firewall rules", "busy", 21).transcript.workflow("Check every region")

        docs = session("docs", "Watch the link checker", "shell", 9)
        docs.transcript.event(docs.transcript.monitor("Broken links", "tail -f links.log"), "3 broken links")
        docs.transcript.reply("I will tell you what it finds.")
        yield clients
