"""dsh: the entry that loads the plugin from where it is installed."""

from ccstatus.system import installation


def text() -> str:
    url = (installation.integrations() / "dsh" / "ccstatus.mjs").as_uri()  # has no quotes or spaces
    return (
        "# Add this to ~/.dsh/cordis.patch.yml (or the one in $DSH_HOME), then restart dsh.\n"
        "- insert:\n"
        "    - id: ccstatus\n"
        f"      name: {url}\n"
        "      # Without this, dsh would refuse to start once ccstatus is moved or removed.\n"
        f"      disabled: !!js \"!process.getBuiltinModule('fs').existsSync(new URL('{url}'))\"\n"
    )
