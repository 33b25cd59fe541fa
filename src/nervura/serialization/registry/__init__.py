"""The types that a model file can contain, each under a stable tag.

A tag has the form ``family.name``. Each family is a module of this package whose ``TYPES``
maps tags to classes, and it is imported only when one of its types is saved or loaded.
A released tag never changes, even if its class is renamed or moved.

The state of an instance is its constructor parameters and its attributes that end in an
underscore. If the class defines ``check_state``, `load` calls it, and it must raise unless
kernels can safely compute with that state.
"""

import functools
import importlib
import pkgutil

from nervura.errors import NervuraError

_FAMILIES = tuple(module.name for module in pkgutil.iter_modules(__path__))


def _import_family(family: str) -> dict[str, type]:
    types: dict[str, type] = importlib.import_module(f"{__name__}.{family}").TYPES
    return types


def list_registered_types() -> dict[str, type]:
    """Import every family, and return all registered classes by tag."""
    return {tag: cls for family in _FAMILIES for tag, cls in _import_family(family).items()}


def get_registered_type(tag: str) -> type:
    """Return the class that is registered under `tag`."""
    family = tag.partition(".")[0]
    if family not in _FAMILIES or tag not in (types := _import_family(family)):
        raise NervuraError(f"The type tag {tag!r} is not registered.")
    return types[tag]


@functools.cache
def get_type_tag(cls: type) -> str:
    """Return the tag of exactly `cls`. A subclass does not inherit the tag of its base class."""
    # Search the family of the class's own package first, to avoid importing the others.
    package_names = cls.__module__.split(".")
    for family in sorted(_FAMILIES, key=lambda family: family not in package_names):
        for tag, registered_class in _import_family(family).items():
            if registered_class is cls:
                return tag
    raise NervuraError(
        f"A model file cannot contain a {cls.__module__}.{cls.__qualname__}. Save only nervura's "
        "models, or a Pipeline of them with scikit-learn's scalers and PCA."
    )
