"""Fingerprints of everything that Numba compiles into a kernel.

Numba inlines callees and freezes global values into the machine code. The fingerprint follows the
same references in the loaded objects, so it does not depend on how a name was imported, or on
whether a file was edited after its import.

An intrinsic or an overloaded stub does not reference its implementation. Its whole module counts
instead, so the implementation must be registered in the module that defines the stub.
"""

import functools
import hashlib
import pickle
import re
import sys
from collections.abc import Iterator, Sequence
from enum import EnumType
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import is_jitted

# The cache key holds the versions of these packages, so a name identifies any of their objects.
_VERSIONED_PACKAGES = sys.stdlib_module_names | {"llvmlite", "numba", "numpy"}

type _Definition = FunctionType | ModuleType


def compute_fingerprint(value: object) -> bytes:
    """Return a SHA-256 digest of `value` and of all code and constants that it references."""
    return _ReferenceGraph(memoize_modules=True).compute_digest(value)


@functools.cache
def _compute_module_fingerprint(module: ModuleType) -> bytes:
    """Memoized, because most kernels depend on the same large SIMD module."""
    return _ReferenceGraph(memoize_modules=False).compute_digest(None, module)


class _ReferenceGraph:
    """Converts objects to nested lists whose `repr` is the same in every process."""

    def __init__(self, *, memoize_modules: bool) -> None:
        self._memoize_modules = memoize_modules
        self._definitions: list[_Definition] = []

    def compute_digest(self, value: object, *definitions: _Definition) -> bytes:
        """Hash `value`, `definitions`, and each function and module that they reference."""
        self._definitions += definitions
        descriptions = [self._describe_value(value)]
        for definition in self._definitions:  # Grows during the loop.
            if isinstance(definition, FunctionType):
                descriptions.append(self._describe_function(definition))
            elif self._memoize_modules:
                descriptions.append(_compute_module_fingerprint(definition))
            else:
                descriptions.append(self._describe_module(definition))
        return hashlib.sha256(ascii(descriptions).encode()).digest()

    def _add_definition(self, definition: _Definition) -> int:
        """Queue `definition` unless it is already queued, and return its index."""
        if definition not in self._definitions:
            self._definitions.append(definition)
        return self._definitions.index(definition)

    def _describe_value(self, value: Any) -> object:
        describe = self._describe_value
        match value:
            case None | int() | str() | bytes():
                return value
            case tuple() | list():
                return [self._describe_class(type(value)), *map(describe, value)]
            case set() | frozenset():
                return sorted(map(ascii, map(describe, value)))
            case dict():
                return describe(list(value.items()))
            case CellType():
                return describe(value.cell_contents)
            case CodeType():
                instructions = value.co_code, value.co_exceptiontable, value.co_argcount
                return [instructions, value.co_names, value.co_varnames, describe(value.co_consts)]
            case ModuleType():
                return value.__name__
            case type():
                return self._describe_class(value)
            case types.BaseTuple():  # Numba's own name for a named tuple omits the field order.
                return describe([getattr(value, "instance_class", tuple), *value.types])
            case types.Type() | ir.Type():
                return [str(value), describe(getattr(value, "dispatcher", None))]
            case _ if is_jitted(value):
                options = describe([value.targetoptions, value.locals])
                return [options, self._add_definition(value.py_func)]
            case FunctionType() if not _is_versioned(value.__module__):
                module = sys.modules[value.__module__]
                return [self._add_definition(value), self._add_definition(module)]
            case _ if callable(value):
                name = getattr(value, "__module__", None), getattr(value, "__name__", None)
                return [name, describe(getattr(value, "__wrapped__", None))]
            case _:
                return pickle.dumps(value)

    def _describe_class(self, cls: type) -> object:
        name = f"{cls.__module__}.{cls.__qualname__}"
        if _is_versioned(cls.__module__):
            return name
        if isinstance(cls, EnumType):
            members: Any = cls.__members__
            return [name, self._describe_value({key: members[key].value for key in members})]
        if issubclass(cls, tuple):
            defaults = getattr(cls, "_field_defaults", None)
            return [name, getattr(cls, "_fields", None), self._describe_value(defaults)]
        return [name, self._add_definition(sys.modules[cls.__module__])]

    def _describe_function(self, function: FunctionType) -> object:
        names, namespace = list(_iterate_names(function.__code__)), function.__globals__
        values = [cell.cell_contents for cell in function.__closure__ or ()]
        # eval resolves a lazy import, where a dictionary lookup would return its placeholder.
        values += [eval(name, namespace) for name in names if name in namespace]
        references = list(_expand_modules(values, names, set()))
        defaults = function.__defaults__, function.__kwdefaults__
        return self._describe_value([function.__code__, defaults, references])

    def _describe_module(self, module: ModuleType) -> object:
        source = Path(str(module.__file__)).read_text("utf-8")
        names = sorted(set(re.findall(r"\b(?!__)\w+", source)))
        values = [getattr(module, name) for name in sorted(vars(module)) if name[:2] != "__"]
        return [source, self._describe_value(list(_expand_modules(values, names, set())))]


def _is_versioned(module_name: str) -> bool:
    return module_name.partition(".")[0] in _VERSIONED_PACKAGES


def _iterate_names(code: CodeType) -> Iterator[str]:
    """Yield the global and attribute names that `code` and its nested functions use."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iterate_names(constant)


def _expand_modules(
    values: Sequence[object], names: Sequence[str], expanded: set[ModuleType]
) -> Iterator[object]:
    """Yield `values`, each module followed by those of its attributes that `names` lists."""
    for value in values:
        yield value
        if not isinstance(value, ModuleType) or value in expanded:
            continue
        if not _is_versioned(value.__name__):
            expanded.add(value)
            attributes = [getattr(value, name) for name in names if hasattr(value, name)]
            yield from _expand_modules(attributes, names, expanded)
