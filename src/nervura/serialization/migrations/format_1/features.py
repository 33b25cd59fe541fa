"""Format 1 classes of feature encoders and read options."""

from nervura.serialization.migrations.format_1.table_schema import add_table_schema
from nervura.serialization.migrations.format_1.type_migration import TypeMigration

TYPE_MIGRATIONS = {
    "TableEncoder": TypeMigration("features.table_encoder", convert=add_table_schema),
    "NumberColumn": TypeMigration(
        "features.number_column",
        renamed={"deviation": "standard_deviation", "knee": "linear_width"},
    ),
    "CategoryColumn": TypeMigration("features.category_column", renamed={"shares": "frequencies"}),
    "TextColumn": TypeMigration("features.text_column"),
    "TextEncoder": TypeMigration("features.text_encoder", renamed={"rarities_": "idf_"}),
    "MFCC": TypeMigration("audio.mfcc"),
    "ReadingRules": TypeMigration(
        "io.read_options",
        renamed={"numbers": "numeric_columns", "usual_decimal": "default_decimal"},
    ),
}
