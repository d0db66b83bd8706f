"""Layers form no cycle, and the structs of C++, C and Cython say the same."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import fercore

ROOT = Path(__file__).parents[1]


def includes(path):
    return re.findall(r'^#include "(.*)"', path.read_text(), re.M)


def test_no_folder_of_the_core_includes_one_that_includes_it():
    source, graph = ROOT / "cpp/src", {}
    for path in source.glob("*/*.[ch]pp"):
        folders = {name.split("/")[0] for name in includes(path) if "/" in name}
        graph.setdefault(path.parent.name, set()).update(folders - {path.parent.name, "fercore"})
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("simd") < order.index("face") < order.index("tracking")


def test_no_header_includes_one_that_includes_it():
    graph = {
        path.relative_to(root).as_posix(): includes(path)
        for root in (ROOT / "cpp/src", ROOT / "cpp/include")
        for path in root.rglob("*.h*")
    }
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("fercore/face.hpp") < order.index("fercore/tracker.hpp")
    for name in (name for name in graph if name.startswith("fercore/")):
        assert all(other.startswith("fercore/") for other in graph[name]), name


def test_no_module_imports_one_that_imports_it_even_late_or_for_types():
    root = ROOT / "python"
    paths = {
        ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__"): path
        for path in root.rglob("*.py")
    }

    def imported(path):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                for alias in node.names:
                    inner = f"{node.module}.{alias.name}"
                    yield inner if inner in paths else node.module

    graph = {name: set(imported(path)) & set(paths) for name, path in paths.items()}
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("ferpy.rows") < order.index("ferpy.results") < order.index("ferpy.analyzer")


def names_in(struct):
    """Those of its members, from declarations such as `float a[2], b`."""
    lines = re.split(r"[;\n]", re.sub(r"/\*.*?\*/|\[\w+\]", "", struct, flags=re.S))
    return [part.split()[-1] for line in lines for part in line.split(",") if part.strip()]


def test_c_and_cython_have_every_field_and_function():
    header = (ROOT / "cpp/include/fercore/fercore.h").read_text()
    cython = (ROOT / "src/fercore/__init__.pxd").read_text()
    structs = dict(re.findall(r"typedef struct (\w+) \{(.*?)\}", header, re.S))
    for name, body in structs.items():
        declared = re.search(rf"ctypedef struct {name}:\n(.*?)\n\n", cython, re.S)[1]
        assert names_in(declared) == names_in(body), name

    fields = [name for name in names_in(structs["fercore_face"]) if not name.endswith("_count")]
    record = fercore.Model.builtin().schema.dtype(regions=True)
    assert fields == ["label" if name == "expression" else name for name in record.names]

    functions = set(re.findall(r"FERCORE_API [^(]*?(fercore_\w+)\(", header))
    assert set(re.findall(r"^cdef .*?(fercore_\w+)\(", cython, re.M)) == functions
    assert set(fercore.__pyx_capi__) == functions
