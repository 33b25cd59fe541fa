"""The declaration of how one class changed from format 1 to format 2."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

type ObjectRecord = dict[str, Any]
"""A format 2 object as JSON, with the keys "type", "parameters" and "attributes"."""


@dataclass(frozen=True)
class TypeMigration:
    """The conversion of one format 1 class.

    Attributes
    ----------
    tag : str
        The type tag of the class in format 2.
    renamed : mapping of str to str
        The new name of each parameter or attribute that was renamed.
    convert : callable or None
        ``convert(record, arrays)`` returns the final record, for any change other than a rename.
        It may add, replace or remove entries of `arrays`, but must not write into an array.
    """

    tag: str
    renamed: Mapping[str, str] = field(default_factory=dict)
    convert: Callable[[ObjectRecord, dict[str, np.ndarray]], ObjectRecord] | None = None

    def migrate_object(
        self, parameters: dict[str, Any], attributes: dict[str, Any], arrays: dict[str, np.ndarray]
    ) -> ObjectRecord:
        """Return the format 2 record of an object whose nested values are already migrated."""
        record = {
            "type": self.tag,
            "parameters": self._rename_keys(parameters),
            "attributes": self._rename_keys(attributes),
        }
        return self.convert(record, arrays) if self.convert else record

    def _rename_keys(self, values: dict[str, Any]) -> dict[str, Any]:
        return {self.renamed.get(name, name): value for name, value in values.items()}
