"""Format 1 classes of table models."""

from nervura.serialization.migrations.format_1.groups import add_clusterer
from nervura.serialization.migrations.format_1.predictor import convert_predictor
from nervura.serialization.migrations.format_1.type_migration import TypeMigration

TYPE_MIGRATIONS = {
    "TableModel": TypeMigration(
        "tabular.map_model",
        renamed={"rules": "read_options", "unusual_share": "unusual_fraction"},
        convert=add_clusterer,
    ),
    "TablePredictor": TypeMigration(
        "prediction.predictor",
        renamed={"rules": "read_options", "preparation": "pipeline"},
        convert=convert_predictor,
    ),
    "Preparation": TypeMigration(
        "prediction.feature_pipeline", renamed={"selected": "feature_indices", "extraction": "pca"}
    ),
}
