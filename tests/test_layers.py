"""Imports point down only."""

import ast
import graphlib
from importlib.util import resolve_name
from pathlib import Path

NAME = "orangecontrib.gaussian_kernels"
PACKAGE = Path(__file__).parents[1] / "orangecontrib" / "gaussian_kernels"
# From the bottom up. A module belongs to the longest entry that starts its name.
LAYERS = [
    *("core.constants", "core.threads", "core.data", "core.genes", "core.scoring"),
    *("core.predictors", "core.calling", "core.training", "core.validation", "core.simulation"),
    *("core", "text", "datasets", "tutorials", "tables", "files", "old_models", "learner"),
    *("widgets", "widgets.common", "widgets.expression", "widgets.kernels"),
    *("widgets.predictors", "widgets.validation", "widgets.prediction", "widgets.panel_size"),
    *("widgets.figures", "widgets.ow"),
]
QT = {"AnyQt", "pyqtgraph", "orangewidget", "orangecanvas"}
MODULES = {
    ".".join([NAME, *path.relative_to(PACKAGE).with_suffix("").parts]): path
    for path in PACKAGE.rglob("*.py")
    if path.parent != PACKAGE or path.stem != "__init__"
}


def imported(module):
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (name.name for name in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            for name in node.names:
                ours = (f"{base}.{name.name}", f"{base}.{name.name}.__init__", f"{base}.__init__")
                yield next((one for one in ours if one in MODULES), base)


def height(module):
    own = module.removeprefix(f"{NAME}.")
    return LAYERS.index(max((layer for layer in LAYERS if own.startswith(layer)), key=len))


def test_no_module_imports_a_higher_layer():
    for module in MODULES:
        for other in set(imported(module)) & set(MODULES):
            assert height(other) <= height(module), (module, other)


def test_there_is_no_import_cycle():
    graph = {module: set(imported(module)) & set(MODULES) for module in MODULES}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(MODULES)


def test_the_core_needs_no_orange_and_only_widgets_need_qt():
    for module in MODULES:
        forbidden = {"core": QT | {"Orange"}, "widgets": set()}.get(module.split(".")[2], QT)
        roots = {name.partition(".")[0] for name in imported(module)}
        assert not roots & (forbidden | {"PyQt5", "PyQt6"}), module
