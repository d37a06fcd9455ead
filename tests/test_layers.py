"""Imports point one way, as docs/architecture.md draws them."""

import ast
from graphlib import TopologicalSorter

from tests.toy import ROOT

# A package imports only from itself and from rows further down.
ROWS = [
    {"__main__"},
    {"cli"},
    {"bin"},
    {"serve"},
    {"experiment", "report", "corpora"},
    {"data"},
    {"identifier"},
    {"systems"},
    {"frontend"},
    {"nets", "hmm", "backend"},
    {"gmm"},
    {"io", "native", "jobs"},
    {"additive", "answers", "arrays", "files", "hashing", "options", "progress", "rates"},
    {"errors"},
]
MATHEMATICS = ("systems", "frontend", "nets", "hmm", "backend", "gmm")
MODULES = {
    ".".join(path.relative_to(ROOT / "pylid").with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_text()
    )
    for path in (ROOT / "pylid").rglob("*.py")
    if path != ROOT / "pylid/__init__.py"  # the public names, which load when they are asked for
}


def imported_by(module):
    """Lazy imports and those for types count too."""
    found = set()
    for node in ast.walk(MODULES[module]):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
            found |= {name if name.removeprefix("pylid.") in MODULES else node.module for name in names}
    return {name.removeprefix("pylid.") for name in found if name.startswith("pylid.")}


def package(module):
    return module.partition(".")[0]


def test_a_package_imports_only_from_rows_below_its_own():
    row = {name: number for number, names in enumerate(ROWS) for name in names}
    upward = [
        (module, other)
        for module in MODULES
        for other in imported_by(module)
        if package(other) != package(module) and row[package(other)] <= row[package(module)]
    ]
    assert not upward


def test_no_modules_import_each_other():
    order = TopologicalSorter({module: imported_by(module) for module in MODULES}).static_order()
    assert set(order) == set(MODULES)


def test_the_mathematics_opens_no_file():
    opening = {"open", "read_bytes", "read_text", "write_bytes", "write_text", "fromfile", "memmap"}
    for module in (name for name in MODULES if package(name) in MATHEMATICS):
        calls = [node.func for node in ast.walk(MODULES[module]) if isinstance(node, ast.Call)]
        assert not opening & {getattr(call, "attr", None) or getattr(call, "id", None) for call in calls}, (
            module
        )
        from_io = {name for name in imported_by(module) if package(name) in ("io", "files")}
        assert from_io <= {"io.resample"}, module
