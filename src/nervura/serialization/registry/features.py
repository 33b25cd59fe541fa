"""Type tags of feature encoders."""

from nervura.features.columns import CategoryColumn, NumberColumn, TextColumn
from nervura.features.schema import ColumnSchema, TableSchema
from nervura.features.table_encoder import TableEncoder
from nervura.features.text import TextEncoder

TYPES = {
    "features.table_encoder": TableEncoder,
    "features.table_schema": TableSchema,
    "features.column_schema": ColumnSchema,
    "features.number_column": NumberColumn,
    "features.category_column": CategoryColumn,
    "features.text_column": TextColumn,
    "features.text_encoder": TextEncoder,
}
