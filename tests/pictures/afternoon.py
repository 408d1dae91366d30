"""The sessions of the main picture. Unlike the demo's, they have transcripts and a server that was left."""

import json

from tests.support.leaving import leave

_MINUTE = 60
_SERVER = """
import socket, time
listener = socket.create_server(("127.0.0.1", 4173))
time.sleep(600)
"""


def stage(sandbox):
    def session(name, title, status, minutes_ago):
        client = sandbox.client(status, str(sandbox.home / "code" / name))
        client.begin(title, status, age=minutes_ago * _MINUTE)
        return client

    login = session("login", "Fix the redirect after login", "busy", 25)
    server = login.transcript.shell("Serve the shop", "npm run dev")
    login.transcript.output(server).write_text("GET /account 200 11 ms\n")
    login.ask("Bash", {"command": "deploy staging"}, age=4 * _MINUTE)

    dotfiles = session("dotfiles", "Tidy the shell config", "idle", 9)
    dotfiles.transcript.reply("Should I delete the old aliases file?")

    search = session("search", "Speed up the search", "idle", 6)
    search.transcript.reply("A query now takes 40 ms, down from 900.")
    (sandbox.home / "preview.py").write_text(_SERVER)
    leave(sandbox, search, "python3 preview.py &")

    orders = session("orders", "Move the orders to Postgres", "busy", 7)
    _add_todos(orders, ["completed"] * 3 + ["in_progress"] + ["pending"] * 3, "Migrating the orders table")
    command = {"command": "PGPASSWORD=made-up psql -f migrate.sql"}
    call = {"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": command}
    orders.transcript.record("assistant", message={"content": [call], "usage": {"input_tokens": 84_000}})
    orders.transcript.call_started(call["id"], "Bash", command)


def _add_todos(client, statuses, in_hand):
    folder = client.root / "tasks" / client.session_id
    folder.mkdir(parents=True)
    for number, status in enumerate(statuses, 1):
        (folder / f"{number}.json").write_text(json.dumps({"subject": in_hand, "status": status}))
