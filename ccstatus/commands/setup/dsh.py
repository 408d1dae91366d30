"""dsh: the entry that loads the plugin from where it is installed."""

from ccstatus import installation


def text() -> str:
    plugin = installation.integrations() / "dsh" / "ccstatus.mjs"
    return (
        "# Add this to ~/.dsh/cordis.patch.yml (or the one in $DSH_HOME), then restart dsh.\n"
        "- insert:\n"
        "    - id: ccstatus\n"
        f"      name: {plugin.as_uri()}\n"  # a URL needs no quoting, for YAML or for Node
    )
