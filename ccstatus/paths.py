"""Where ccstatus keeps its files. Too slow to import in a refresh, which finds these in its state."""

import os

import platformdirs


def state_directory() -> str:
    return platformdirs.user_state_dir("ccstatus")


def config_file() -> str:
    return os.path.join(platformdirs.user_config_dir("ccstatus"), "config.toml")
