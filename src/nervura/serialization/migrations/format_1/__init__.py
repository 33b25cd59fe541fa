"""The migration from format 1 to format 2.

Format 1 stores an object as ``[class name, parameters, attributes]``. Format 2 stores a record
with a type tag. One module per family of classes declares the changes to those classes.
"""

from typing import Any

import numpy as np

from nervura.errors import NervuraError
from nervura.serialization.document import ModelDocument
from nervura.serialization.migrations.format_1 import (
    competitive,
    features,
    maps,
    perceptrons,
    sklearn,
    speech,
    tabular,
)
from nervura.serialization.migrations.format_1.parameters import (
    normalize_counts,
    normalize_parameters,
)

TYPE_MIGRATIONS = {
    class_name: migration
    for family in (competitive, features, maps, perceptrons, sklearn, speech, tabular)
    for class_name, migration in family.TYPE_MIGRATIONS.items()
}


def migrate_format_1(document: ModelDocument) -> ModelDocument:
    """Return the format 2 equivalent of a format 1 `document`, which is not modified."""
    arrays = dict(document.arrays)
    return ModelDocument(_migrate_value(document.model, arrays), arrays)


def _migrate_value(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    match value:
        case list():
            return [_migrate_value(item, arrays) for item in value]
        case {"object": [class_name, parameters, attributes]}:
            if class_name not in TYPE_MIGRATIONS:
                raise NervuraError(f"{class_name!r} is not a class of format 1.")
            record = TYPE_MIGRATIONS[class_name].migrate_object(
                normalize_parameters(class_name, dict(_migrate_value(parameters["dict"], arrays))),
                normalize_counts(dict(_migrate_value(attributes["dict"], arrays))),
                arrays,
            )
            return {"object": record}
        case dict():
            return {kind: _migrate_value(content, arrays) for kind, content in value.items()}
    return value
