import ast
import inspect
from graphlib import TopologicalSorter
from pathlib import Path

import ferrelm
import ferrelm.dask


def test_everything_public_is_documented():
    for module in (ferrelm, ferrelm.dask):
        for item in (getattr(module, name) for name in module.__all__):
            assert inspect.getdoc(item), item
            for name, method in inspect.getmembers(item, inspect.isroutine):
                if name[0] != "_" and str(getattr(method, "__module__", "")).startswith("ferrelm"):
                    assert inspect.getdoc(method), (item, name)


def test_no_modules_import_each_other_in_a_circle():
    imports = {
        path.stem: {
            node.module or alias.name
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
            if isinstance(node, ast.ImportFrom) and node.level
            for alias in node.names
        }
        for path in Path(ferrelm.__file__).parent.glob("*.py")
    }
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("_base") < order.index("_estimators") < order.index("_load")
