"""The suggestion to summarize a table that looks like transactions."""

from nervura.diagnostics import Diagnostic, DiagnosticCode
from nervura.features.schema import TableSchema
from nervura.features.statistics import TableStatistics
from nervura.tabular.transactions.column_words import classify_number, is_entity_name, is_order_name

MIN_ENTITIES = 10
MIN_ROWS_PER_ENTITY = 1.5

LOOKS_LIKE_TRANSACTIONS = DiagnosticCode(
    "looks-like-transactions",
    "The rows look like transactions: column {column} has about {ratio:,.0f} rows for each value. "
    "To map one summary for each, pass {@per=column}.",
)


def suggest_entity_column(schema: TableSchema, statistics: TableStatistics) -> Diagnostic | None:
    """Suggest a customer's or machine's repeated key, if rows have dates, orders or amounts."""
    names = [column.name for column in schema.columns]
    has_events = bool(schema.date_columns) or any(
        is_order_name(name) or (statistics.columns[name].is_numeric and classify_number(name))
        for name in names
    )
    for name in filter(is_entity_name, names) if has_events else ():
        column = statistics.columns[name]
        if column.kind != "nested" and column.distinct_count >= MIN_ENTITIES:
            ratio = column.value_count / column.distinct_count
            if ratio >= MIN_ROWS_PER_ENTITY:
                return LOOKS_LIKE_TRANSACTIONS(column=name, ratio=ratio)
    return None
