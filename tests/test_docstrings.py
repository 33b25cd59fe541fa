"""Every public class, function and method has a complete numpydoc docstring."""

import importlib
import inspect

import pytest
from numpydoc.validate import validate

PUBLIC_MODULES = [
    "nervura",
    "nervura.api",
    "nervura.maps.measures",
    "nervura.maps.trust",
    "nervura.plots",
    "nervura.syntactic.chromosomes",
    "nervura.syntactic.outlines",
]
IGNORED_CHECKS = {
    "ES01",  # An extended summary is optional,
    "EX01",  # as are examples
    "SA01",  # and "See Also".
    "GL01",  # The summary starts on the line of the opening quotes.
    "RT02",  # A single return value may be named.
}


def list_public_objects():
    """Return the import path of each public object. An inherited method is listed once."""
    paths = {}
    for module_name in PUBLIC_MODULES:
        module = importlib.import_module(module_name)
        for name in getattr(module, "__all__", dir(module)):
            value = getattr(module, name)
            is_exported = hasattr(module, "__all__") or inspect.getmodule(value) is module
            if name.startswith("_") or not is_exported or not callable(value):
                continue
            paths.setdefault(value, f"{module_name}.{name}")
            members = inspect.getmembers(value, inspect.isroutine) if inspect.isclass(value) else []
            for method_name, method in members:
                defining_module = getattr(method, "__module__", None) or ""
                if not method_name.startswith("_") and defining_module.startswith("nervura"):
                    paths.setdefault(
                        getattr(method, "func", method).__qualname__,
                        f"{module_name}.{name}.{method_name}",
                    )
    return sorted(paths.values())


@pytest.mark.parametrize("path", list_public_objects())
def test_docstring_is_valid_numpydoc(path):
    errors = validate(path)["errors"]
    assert [(code, message) for code, message in errors if code not in IGNORED_CHECKS] == []
