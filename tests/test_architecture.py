"""Which module may import which."""

import ast
import graphlib

from tests.support.sandbox import REPOSITORY

PATHS = {
    ".".join(path.relative_to(REPOSITORY).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (REPOSITORY / "ccstatus").rglob("*.py")
}


def imported_by(node):
    """Our own modules, also those imported late, but not those imported for their types alone."""
    if isinstance(node, ast.ImportFrom):
        names = (f"{node.module}.{alias.name}" for alias in node.names)
        yield from (name if name in PATHS else node.module for name in names)
    elif isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imported_by(child)


IMPORTS = {name: set(imported_by(ast.parse(path.read_text()))) & PATHS.keys() for name, path in PATHS.items()}


def parts_used_by(part):
    own = [used for name, used in IMPORTS.items() if name.startswith(f"ccstatus.{part}")]
    return {name.split(".")[1] for used in own for name in used if "." in name}


def test_nothing_imports_in_a_circle():
    order = list(graphlib.TopologicalSorter(IMPORTS).static_order())
    assert order.index("ccstatus.state") < order.index("ccstatus.refresh")


def test_no_source_knows_an_output():
    assert "records" in parts_used_by("sources")
    assert not parts_used_by("sources") & {"render", "alerts", "commands", "navigation", "panel", "overview"}


def test_rendering_touches_no_file_clock_or_process():
    assert parts_used_by("render") == {"render", "sessions", "text"}
