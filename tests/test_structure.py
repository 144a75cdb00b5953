"""Rules on the package's structure that the linters do not check."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

PACKAGE = Path(__file__).resolve().parents[1] / "explorer"


def test_module_graph_has_no_cycle():
    graph = grimp.build_graph("explorer", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert set(TopologicalSorter(imports).static_order()) == graph.modules


def test_class_names_are_unique():
    trees = (ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py"))
    counts = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in counts.items() if count > 1] == []
