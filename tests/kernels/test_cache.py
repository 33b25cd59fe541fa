"""The kernel cache never stops a run and never serves stale code."""

import errno
import importlib.util
import os
import pkgutil
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numba.core.caching
import numpy as np
import pytest
from numba.extending import is_jitted

import nervura
from nervura.kernels.compiler import kernel, notify_on_compile
from nervura.kernels.fingerprint import compute_fingerprint

HEADER = "from nervura.kernels.compiler import inline, kernel\n"
LIBRARY = """
CONSTANT = {value}
@inline
def get_value():
    return {value}
"""
IMPORT_FORMS = [
    ("from sample.library import {name}", "{name}"),
    ("from .library import {name}", "{name}"),
    ("from .library import (\n    {name} as alias,\n)", "alias"),
    ("from .library import *", "{name}"),
    ("from . import library", "library.{name}"),
    ("import sample.library", "sample.library.{name}"),
    ("import os, sample.library as alias", "alias.{name}"),
    ("from .reexport import {name}", "{name}"),
    ("if True:\n    from .library import {name}", "{name}"),
    ("import importlib\nmodule = importlib.import_module('sample.library')", "module.{name}"),
    ("from sample_dependency import {name}", "{name}"),
    ("__lazy_modules__ = ['sample.library']\nfrom sample.library import {name}", "{name}"),
]
if sys.version_info >= (3, 15):
    IMPORT_FORMS += [
        ("lazy from .library import {name}", "{name}"),
        ("lazy import sample.library", "sample.library.{name}"),
    ]


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def import_sample(tmp_path, monkeypatch):
    """Return a function that writes the package `sample` and imports `sample.caller` afresh."""

    def unload_modules():
        for name in [name for name in sys.modules if name.partition(".")[0] in package_names]:
            del sys.modules[name]

    def write_and_import(caller, library):
        (tmp_path / "sample").mkdir(exist_ok=True)
        (tmp_path / "sample/__init__.py").touch()
        (tmp_path / "sample/caller.py").write_text(HEADER + caller)
        (tmp_path / "sample/library.py").write_text(HEADER + library)
        (tmp_path / "sample/reexport.py").write_text("from .library import *")
        (tmp_path / "sample_dependency.py").write_text(HEADER + library)
        unload_modules()
        importlib.invalidate_caches()
        return importlib.import_module("sample.caller")

    package_names = {"sample", "sample_dependency"}
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield write_and_import
    unload_modules()


def call_and_count_hits(compiled, *arguments):
    return compiled(*arguments), compiled.stats.cache_hits.total()


def get_first(values):
    return values[0]


@pytest.mark.parametrize(("statement", "reference"), IMPORT_FORMS)
@pytest.mark.parametrize(("name", "call"), [("CONSTANT", ""), ("get_value", "()")])
def test_editing_an_imported_name_invalidates_the_entry(
    import_sample, statement, reference, name, call
):
    caller = f"{statement}\n@kernel\ndef run():\n    return 2 * {reference}{call}".format(name=name)
    results = [
        call_and_count_hits(import_sample(caller, LIBRARY.format(value=value)).run)
        for value in (1, 1, 5)
    ]
    assert results == [(2, 0), (2, 1), (10, 0)]


@pytest.mark.parametrize(
    "library",
    [
        "import numpy\nTABLE = numpy.r_[[0] * 999, {value}, [0] * 999]\n"
        "get_value = inline(lambda: TABLE[999])",
        "import enum\nclass Code(enum.IntEnum):\n    A = {value}\n"
        "get_value = inline(lambda: Code.A.value)",
        "def build(value):\n    return inline(lambda: value)\nget_value = build({value})",
        "@inline\ndef get_value(value={value}):\n    return value",
        "from numba.extending import overload\ndef get_value(): ...\n"
        "overload(get_value)(lambda: lambda: {value})",
        "from numba import extending, int64\n@extending.intrinsic\ndef get_value(_):\n"
        "    return int64(), lambda context, *_: context.get_constant(int64, {value})",
    ],
    ids=["array", "enum", "closure", "default", "overload", "intrinsic"],
)
def test_editing_an_indirect_dependency_invalidates_the_entry(import_sample, library):
    caller = "from .library import get_value\n@kernel\ndef run():\n    return get_value()"
    results = [
        call_and_count_hits(import_sample(caller, library.format(value=value)).run)
        for value in (1, 1, 5)
    ]
    assert results == [(1, 0), (1, 1), (5, 0)]


def test_reordering_the_fields_of_an_argument_invalidates_the_entry(import_sample):
    caller = "from .library import Pair\n@kernel\ndef run(pair):\n    return pair.a"
    for fields, expected in ("a b", (1, 0)), ("a b", (1, 1)), ("b a", (1, 0)):
        library = f"import collections\nPair = collections.namedtuple('Pair', '{fields}')"
        module = import_sample(caller, library)
        assert call_and_count_hits(module.run, module.Pair(a=1, b=2)) == expected


def test_a_file_edited_after_its_import_does_not_poison_the_cache(import_sample, tmp_path):
    caller = "from .library import get_value\n@kernel\ndef run():\n    return get_value()"
    module = import_sample(caller, LIBRARY.format(value=1))
    (tmp_path / "sample/library.py").write_text(HEADER + LIBRARY.format(value=5))
    assert module.run() == 1
    assert import_sample(caller, LIBRARY.format(value=5)).run() == 5


def test_a_second_process_loads_a_simd_kernel_from_the_cache(tmp_path, cache_directory):
    (tmp_path / "program.py").write_text(f"""{HEADER}
import numpy as np
from nervura.kernels.row_operations import dot_row
from nervura.kernels.simd import LANES, load, reduce_min
@kernel
def run(X):
    return reduce_min(load(X, (0,)) + load(X, (1,))) + dot_row(X, 0, X[1]) / LANES
print(run(np.ones((2, LANES))), run.stats.cache_hits.total())
""")
    outputs = [
        subprocess.check_output(
            [sys.executable, tmp_path / "program.py"],
            env=os.environ | {"NUMBA_CACHE_DIR": str(cache_directory), "PYTHONHASHSEED": seed},
            text=True,
        ).split()
        for seed in ("1", "2")
    ]
    assert outputs == [["3.0", "0"], ["3.0", "1"]]


def test_editing_an_emitter_that_only_its_module_references_invalidates_the_entry(import_sample):
    caller = """
from numba import int64
from numba.extending import lower_builtin, type_callable
from . import library
def get_value(): ...
type_callable(get_value)(lambda _: lambda: int64)
lower_builtin(get_value)(library.emit_value)
@kernel
def run():
    return get_value()
"""
    library = "from numba import int64\ndef emit_value(c, *_): return c.get_constant(int64, {})"
    results = [
        call_and_count_hits(import_sample(caller, library.format(value)).run) for value in (1, 1, 5)
    ]
    assert results == [(1, 0), (1, 1), (5, 0)]


def test_every_kernel_in_the_package_has_a_distinct_fingerprint():
    """A kernel whose fingerprint raises would silently be recompiled in every process."""
    modules = [
        importlib.import_module(module.name)
        for module in pkgutil.walk_packages(nervura.__path__, "nervura.")
        if "@kernel" in Path(importlib.util.find_spec(module.name).origin).read_text("utf-8")
    ]
    kernels = {value for module in modules for value in vars(module).values() if is_jitted(value)}
    assert len(kernels) > 50
    assert len(set(map(compute_fingerprint, kernels))) == len(kernels)


def test_compiling_notifies_once_and_a_cache_hit_does_not():
    notifications = []
    for run in "cold", "warm":
        with notify_on_compile(partial(notifications.append, run)):
            kernel(get_first)(np.ones(1))
            kernel(get_first)(np.ones(1, np.float32))
    assert notifications == ["cold"]


def overwrite_machine_code(content):
    start = content.index(b".text") - 200  # Inside a bytes object, so the pickle remains valid.
    return content[:start] + b"\xff" * 8 + content[start + 8 :]


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda content: b"",
        lambda content: content[:10],
        lambda content: content[: len(content) // 2],
        lambda content: bytes(len(content)),
        lambda content: content[::-1],
        overwrite_machine_code,
    ],
    ids=["empty", "partial checksum", "truncated", "zeroed", "garbage", "machine code"],
)
def test_a_corrupt_file_is_replaced(cache_directory, corrupt):
    values = np.full(2, 1.5)
    assert kernel(get_first)(values) == 1.5
    (path,) = cache_directory.glob("*/*")
    path.write_bytes(corrupt(path.read_bytes()))
    assert call_and_count_hits(kernel(get_first), values) == (1.5, 0)
    assert call_and_count_hits(kernel(get_first), values) == (1.5, 1)


def test_the_code_of_another_signature_is_rejected(cache_directory):
    arrays = np.full(2, 1.5, np.float32), np.full(2, 1.5)
    assert [kernel(get_first)(values) for values in arrays] == [1.5, 1.5]
    shutil.copy(*cache_directory.glob("*/*"))
    results = [call_and_count_hits(kernel(get_first), values) for values in arrays]
    assert sorted(results) == [(1.5, 0), (1.5, 1)]


def test_a_kernel_runs_when_the_disk_is_full(cache_directory, monkeypatch):
    def write_partially(path, content):
        path.write_text("partial")
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", write_partially)
        assert kernel(get_first)(np.ones(1)) == 1
    assert [path.read_text() for path in cache_directory.glob("*/*")] == ["partial"]
    assert call_and_count_hits(kernel(get_first), np.ones(1)) == (1, 0)


def test_a_kernel_runs_when_a_file_has_replaced_the_cache_directory(cache_directory):
    compiled = kernel(get_first)
    shutil.rmtree(cache_directory)
    cache_directory.touch()
    assert compiled(np.ones(1)) == 1


def test_a_kernel_runs_when_no_directory_is_writable(monkeypatch):
    def raise_permission_error(self):
        raise PermissionError

    monkeypatch.setattr(
        numba.core.caching._CacheLocator, "ensure_cache_path", raise_permission_error
    )
    assert kernel(get_first)(np.ones(1)) == 1
