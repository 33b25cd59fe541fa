"""Format 1 classes of perceptrons and multilayer networks."""

import numpy as np

from nervura.serialization.migrations.format_1.type_migration import ObjectRecord, TypeMigration

_MLP_RENAMES = {"best_": "best_checkpoint_"}


def _add_excluded_classes(record: ObjectRecord, arrays: dict[str, np.ndarray]) -> ObjectRecord:
    """Exclude no class of a fitted classifier, because format 1 did not record zero weights."""
    if "output_classes_" not in record["attributes"]:
        return record
    return record | {"attributes": record["attributes"] | {"excluded_class_indices_": []}}


TYPE_MIGRATIONS = {
    "Adaline": TypeMigration("perceptrons.adaline", convert=_add_excluded_classes),
    "Backprop": TypeMigration(
        "perceptrons.backprop", {"last_change_": "last_update_"}, _add_excluded_classes
    ),
    "Madaline": TypeMigration("perceptrons.madaline", convert=_add_excluded_classes),
    "MLPClassifier": TypeMigration(
        "perceptrons.mlp_classifier", _MLP_RENAMES, _add_excluded_classes
    ),
    "MLPRegressor": TypeMigration("perceptrons.mlp_regressor", _MLP_RENAMES),
    "Perceptron": TypeMigration(
        "perceptrons.perceptron",
        {"memory_": "auxiliary_weights_", "runs_": "streak_lengths_"},
        _add_excluded_classes,
    ),
    "ThresholdNetwork": TypeMigration("perceptrons.threshold_network"),
}
