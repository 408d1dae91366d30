"""Sessions to jump to."""


def blocked_in(pane, age=0):
    """A session whose process is the pane's."""
    client = pane.server.sandbox.client("busy", pid=pane.pid)
    client.ask("Bash", {"command": "deploy"}, age=age)
    return client
