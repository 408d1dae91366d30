"""Which module may import which. docs/architecture.md states the same rule."""

import ast
import graphlib

import pytest

from tests.support.sandbox import REPOSITORY

# A part imports only from itself and from those before it.
ORDER = [
    *("paths", "probes", "model", "system", "config", "reading", "store", "cache", "sources", "collect"),
    *("render", "jump", "task_output", "alerts", "refresh", "watch", "commands", "__main__"),
]
QUIET_REFRESH = {"__init__", "__main__", "refresh", "cache", "probes", "paths"}

PACKAGE = REPOSITORY / "ccstatus"
PATHS = {
    ".".join(path.relative_to(REPOSITORY).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def imported_by(node, module):
    """Our modules that a node imports: at once, late or by name, but not for their types alone."""
    match node:
        case ast.ImportFrom():
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in PATHS else node.module for name in names)
        case ast.Import():
            yield from (alias.name for alias in node.names)
        case ast.Constant(str(name)) if name.startswith("ccstatus."):
            yield name
        case ast.JoinedStr():  # such as f"ccstatus.commands.{name}": any public module in that folder
            folder = ast.unparse(node)[2:].replace("{__name__}", module).partition(".{")[0]
            inside = (name for name in PATHS if name.rpartition(".")[0] == folder)
            yield from (name for name in inside if not name.rpartition(".")[2].startswith("_"))
        case ast.If(test=ast.Name("TYPE_CHECKING")):
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from imported_by(child, module)


IMPORTS = {
    name: set(imported_by(ast.parse(path.read_text()), name)) & PATHS.keys() for name, path in PATHS.items()
}
del IMPORTS["ccstatus"]  # `snapshot()` is the way in from outside; the rest takes only `__version__` from it


def part(module):
    return module.split(".")[1]


def used_by(package):
    own = [used for name, used in IMPORTS.items() if f"{name}.".startswith(f"ccstatus.{package}.")]
    return set().union(*own) - {"ccstatus"}


@pytest.mark.parametrize(
    ("module", "by_name"),
    [
        ("sources", "sources.codex"),
        ("render", "render.formats.waybar"),
        ("commands._main", "commands.doctor"),
        ("sources.remotes", "sources.remotes.fetcher"),
    ],
)
def test_an_import_by_name_counts(module, by_name):
    assert f"ccstatus.{by_name}" in used_by(module)


def test_only_the_quiet_refresh_lies_at_the_top():
    assert {path.stem for path in PACKAGE.glob("*.py")} == QUIET_REFRESH


def test_every_part_has_its_place():
    assert {part(name) for name in IMPORTS} == set(ORDER)


@pytest.mark.parametrize("importer", ORDER)
def test_a_part_imports_only_those_before_it(importer):
    later = ORDER[ORDER.index(importer) + 1 :]
    assert {name for name in used_by(importer) if part(name) in later} == set()


def test_nothing_imports_in_a_circle():
    order = list(graphlib.TopologicalSorter(IMPORTS).static_order())
    assert order.index("ccstatus.cache") < order.index("ccstatus.refresh")


def test_rendering_uses_only_the_model():
    assert set(map(part, used_by("render"))) == {"render", "model"}


@pytest.mark.parametrize("source", ["claude", "codex", "remotes"])
def test_no_source_imports_another(source):
    """Reports are the exception: they may name a transcript in Claude Code's format."""
    siblings = {name.split(".")[2] for name in used_by(f"sources.{source}") if part(name) == "sources"}
    assert siblings <= {source, "profiles", "silence", "validate"}
