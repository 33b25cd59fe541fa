"""Format 1 classes of maps, lattices and optimizer state."""

import numpy as np

from nervura.serialization.migrations.format_1.type_migration import ObjectRecord, TypeMigration


def _inline_stream(record: ObjectRecord, arrays: dict[str, np.ndarray]) -> ObjectRecord:
    """Replace a map's `stream_` object by attributes, without SOMClassifier's label columns."""
    attributes = dict(record["attributes"])
    if "stream_" not in attributes:  # The map is unfitted.
        return record
    stream = attributes.pop("stream_")["object"]["parameters"]
    attributes |= {"n_planned_": stream["n_planned"], "win_frequencies_": stream["win_shares"]}
    for old, new in {"mean": "mean_", "deviations": "deviations_", "box": "bounds_"}.items():
        attributes[new] = stream[old]
        if stream[old] is not None:
            key = stream[old]["array"]
            arrays[key] = arrays[key][..., : attributes["n_features_in_"]].copy()
    return record | {"attributes": attributes}


def _convert_detector(record: ObjectRecord, arrays: dict[str, np.ndarray]) -> ObjectRecord:
    """Make an outlier detector whose only member is its map."""
    record = _inline_stream(record, arrays)
    attributes = record["attributes"]
    if attributes:  # The detector is fitted.
        attributes = attributes | {"ensemble_": None, "map_limit_": None, "map_factor_": 1.0}
    parameters = record["parameters"] | {"n_codebooks": 0}
    return record | {"parameters": parameters, "attributes": attributes}


TYPE_MIGRATIONS = {
    "SOM": TypeMigration("maps.som", convert=_inline_stream),
    "SOMClassifier": TypeMigration("maps.som_classifier", convert=_inline_stream),
    "SOMRegressor": TypeMigration("maps.som_regressor", convert=_inline_stream),
    "SOMOutlierDetector": TypeMigration("maps.som_outlier_detector", convert=_convert_detector),
    "HierarchicalSOM": TypeMigration("maps.hierarchical_som", convert=_inline_stream),
    # Not a format 2 tag: `_inline_stream` consumes the record.
    "Stream": TypeMigration("maps.stream"),
    "Lattice": TypeMigration("lattices.lattice"),
    "Moments": TypeMigration("training.adam_state"),
}
