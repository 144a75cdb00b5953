import errno
import importlib
import os
import pkgutil
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest
from numba.extending import is_jitted

import explorer
from explorer._util import compilation

PACKAGE_SOURCES = {
    "__init__": "",
    "constants": """
from enum import IntEnum
import numpy as np
class Mode(IntEnum):
    ACTIVE = 7
UNUSED = 0
OFFSET = 1
SCALE = 10
TABLE = np.array([100, 200])
""",
    "records": """
from typing import NamedTuple
class Argument(NamedTuple):
    first: int; second: int
class Local(NamedTuple):
    left: int; right: int
""",
    "helpers": """
from explorer._util.compilation import jit_inline
@jit_inline
def get_leaf(): return 1000
@jit_inline
def get_by_name(): return get_leaf()
@jit_inline
def get_default(value=8): return value
def make_getter(captured):
    return jit_inline(lambda: captured)
get_captured = make_getter(9)
""",
    "attributes": """
from explorer._util.compilation import jit_inline
@jit_inline
def get_by_attribute(): return 10000
@jit_inline
def get_overloaded(): return 100000
""",
    "overloads": """
from numba.extending import overload
from sample_package.attributes import get_overloaded
def dispatch(): raise TypeError
@overload(dispatch)
def select_implementation(): return get_overloaded.py_func
""",
    "kernels": """
from explorer._util.compilation import jit_kernel
from sample_package import attributes, constants
from sample_package.constants import OFFSET, TABLE, Mode
from sample_package.helpers import get_by_name, get_captured, get_default
from sample_package.overloads import dispatch
from sample_package.records import Local
@jit_kernel
def read_values(argument):
    return (
        OFFSET, constants.SCALE, TABLE[0], argument.first, Local(5, 6).left,
        get_by_name(), attributes.get_by_attribute(), dispatch(),
        Mode.ACTIVE.value, get_default(), get_captured(),
    )
@jit_kernel
def add_offset(value): return value + OFFSET
@jit_kernel
def add_offset_twice(value): return add_offset(add_offset(value))
""",
}
INITIAL_VALUES = (1, 10, 100, 3, 5, 1000, 10000, 100000, 7, 8, 9)


@pytest.fixture
def package_directory(tmp_path, monkeypatch):
    directory = tmp_path / "sample_package"
    directory.mkdir()
    for name, source in PACKAGE_SOURCES.items():
        (directory / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    yield directory
    unload_package()


def unload_package():
    for name in PACKAGE_SOURCES:
        sys.modules.pop(f"sample_package.{name}".removesuffix(".__init__"), None)


def reload_kernels():
    unload_package()
    return importlib.import_module("sample_package.kernels")


def call_read_values(kernels):
    return kernels.read_values(sys.modules["sample_package.records"].Argument(3, 4))


def edit_module(package_directory, module_name, old_text, new_text):
    source = PACKAGE_SOURCES[module_name]
    assert source.count(old_text) == 1
    (package_directory / f"{module_name}.py").write_text(source.replace(old_text, new_text))


DEPENDENCY_EDITS = pytest.mark.parametrize(
    ("module_name", "old_text", "new_text", "index", "expected"),
    [
        ("constants", "OFFSET = 1", "OFFSET = 2", 0, 2),
        ("constants", "SCALE = 10", "SCALE = 20", 1, 20),
        ("constants", "[100, 200]", "[300, 200]", 2, 300),
        ("records", "first: int; second: int", "second: int; first: int", 3, 4),
        ("records", "left: int; right: int", "right: int; left: int", 4, 6),
        ("helpers", "return 1000", "return 2000", 5, 2000),
        ("attributes", "return 10000\n", "return 20000\n", 6, 20000),
        ("attributes", "return 100000", "return 200000", 7, 200000),
        ("constants", "ACTIVE = 7", "ACTIVE = 70", 8, 70),
        ("helpers", "value=8", "value=80", 9, 80),
        ("helpers", "make_getter(9)", "make_getter(90)", 10, 90),
    ],
)


@DEPENDENCY_EDITS
def test_kernel_dependency_edited_recompiles(
    package_directory, module_name, old_text, new_text, index, expected
):
    assert call_read_values(reload_kernels()) == INITIAL_VALUES
    edit_module(package_directory, module_name, old_text, new_text)
    assert call_read_values(reload_kernels())[index] == expected


@DEPENDENCY_EDITS
def test_kernel_dependency_edited_with_constant_fingerprint_runs_stale_code(
    package_directory, monkeypatch, module_name, old_text, new_text, index, expected
):
    """The control of the test above: Numba's own cache key misses each of these edits."""
    monkeypatch.setattr(compilation, "compute_fingerprint", lambda *_: "constant")
    call_read_values(reload_kernels())
    edit_module(package_directory, module_name, old_text, new_text)
    assert call_read_values(reload_kernels())[index] == INITIAL_VALUES[index] != expected


@pytest.mark.parametrize(
    ("module_name", "old_text", "new_text"),
    [("constants", "UNUSED = 0", "UNUSED = 1"), ("helpers", "def get_leaf", "# A comment.\ndef get_leaf")],
)
def test_kernel_unrelated_edit_loads_from_cache(package_directory, module_name, old_text, new_text):
    call_read_values(reload_kernels())
    edit_module(package_directory, module_name, old_text, new_text)
    kernels = reload_kernels()
    assert call_read_values(kernels) == INITIAL_VALUES
    assert kernels.read_values.stats.cache_hits.total() == 1


def test_kernel_decorator_source_edited_recompiles(package_directory, monkeypatch):
    def count_cache_hits():
        function = reload_kernels().add_offset
        assert function(1) == 2
        return function.stats.cache_hits.total()

    assert [count_cache_hits(), count_cache_hits()] == [0, 1]
    monkeypatch.setattr(compilation, "_SOURCE", Path(compilation.__file__).read_bytes() + b"\n")
    assert count_cache_hits() == 0


def test_kernel_new_process_loads_from_cache(package_directory):
    call_read_values(reload_kernels())
    program = (
        "from sample_package.kernels import read_values; from sample_package.records import Argument;"
        "print(read_values(Argument(3, 4)), read_values.stats.cache_hits.total())"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": "", "PYTHONPATH": str(package_directory.parent)}
    output = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert output == f"{INITIAL_VALUES} 1\n"


def test_box_no_writable_cache_directory_compiles_in_memory(tmp_path):
    # A regular file at each cache directory's path blocks root too, which permissions would not.
    package_copy = tmp_path / "explorer"
    shutil.copytree(explorer.__path__[0], package_copy, ignore=shutil.ignore_patterns("__pycache__"))
    for directory in [package_copy, *(path for path in package_copy.rglob("*") if path.is_dir())]:
        (directory / "__pycache__").touch()
    blocked_path = str(package_copy / "__pycache__")
    environment = os.environ | dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], blocked_path)
    program = "import explorer as ex; print(ex.__path__[0], *ex.Box([0], [1]).contains([[0.5], [2.0]]))"
    output = subprocess.check_output(
        [sys.executable, "-c", program], cwd=tmp_path, env=environment, text=True
    )
    assert output == f"{package_copy} True False\n"
    assert not list(tmp_path.rglob("*.nbi"))


def test_kernel_disk_full_on_save_compiles_once(package_directory, monkeypatch):
    def raise_disk_full(*paths):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    kernels = reload_kernels()
    monkeypatch.setattr(os, "replace", raise_disk_full)
    with numba.core.event.install_recorder("numba:compile") as recorder:
        assert kernels.add_offset_twice(1) == 3
    compiled_names = [event.data["dispatcher"].__name__ for _, event in recorder.buffer if event.is_start]
    assert compiled_names == ["add_offset_twice", "add_offset"]
    assert not list(package_directory.rglob("*.nb*"))


@pytest.mark.parametrize("corruption", ["truncated_index", "truncated_data", "unreadable_index"])
def test_kernel_unusable_cache_file_compiles_in_memory(package_directory, corruption):
    assert reload_kernels().add_offset_twice(1) == 3
    paths = list(package_directory.rglob("*.nbc" if corruption == "truncated_data" else "*.nbi"))
    assert len(paths) == 2
    for path in paths:
        if corruption == "unreadable_index":
            path.unlink()
            path.mkdir()
        else:
            path.write_bytes(path.read_bytes()[:20])
    kernels = reload_kernels()
    assert (kernels.add_offset_twice(1), kernels.add_offset(0.5)) == (3, 1.5)


def test_jit_kernel_with_reference_counting_calls_no_ir_inlined_helper():
    names = [module.name for module in pkgutil.walk_packages(explorer.__path__, "explorer.")]
    modules = [importlib.import_module(name) for name in names if name.split(".")[1] not in ("ui", "cli")]
    functions = {value for module in modules for value in vars(module).values() if is_jitted(value)}
    ir_inlined_names = {
        helper.__name__ for helper in functions if helper.targetoptions.get("inline") == "always"
    }
    counting_kernels = [kernel for kernel in functions if kernel.targetoptions.get("_nrt", True)]
    assert ir_inlined_names and counting_kernels
    assert [
        kernel.__name__ for kernel in counting_kernels if ir_inlined_names & set(kernel.__code__.co_names)
    ] == []


def test_compilation_module_imported_loads_scipy_linalg():
    script = "import sys, explorer._util.compilation; assert 'scipy.linalg.cython_blas' in sys.modules"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
