"""How much ccstatus takes in. docs/performance.md states the same numbers."""

MIB = 1 << 20

LINE_BYTES = 16 * MIB
LOOK_BACK_BYTES = 4 * MIB
SMALL_FILE_BYTES = 64 << 10
SESSIONS = 500
TASKS_PER_SESSION = 1000
LABEL_CHARACTERS = 200
PATH_CHARACTERS = 4096
