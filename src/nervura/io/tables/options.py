"""Options for reading a table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, ClassVar

from nervura.diagnostics import DiagnosticCode
from nervura.errors import NervuraError
from nervura.features.column_names import normalize_name, to_list
from nervura.features.schema import ColumnSchema, TableSchema
from nervura.training.constraints import Constraints, InstanceOf, Options, validate_parameters

if TYPE_CHECKING:
    from nervura.io.tables.cell_formats import CellFormat
    from nervura.io.tables.layout import Layout

INVALID_DECIMAL = DiagnosticCode("invalid-decimal", '{@decimal} must be "." or ",", not "{value}".')
INVALID_DELIMITER = DiagnosticCode(
    "invalid-delimiter",
    '{@delimiter} must be one character other than a quote or a line break, not "{value}".',
)
INVALID_HEADER_LINE = DiagnosticCode(
    "invalid-header-line",
    "{@header_line} must be a line number from 1, or 0 for no header, not {value}.",
)


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for what a reader detects from the file. `read_table` documents the public ones."""

    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header_line: int | None = None
    sheet: str | int | None = None
    missing: Sequence[str] = ()
    text: Sequence[str] = ()
    numeric_columns: Sequence[str] = ()  # Required to be numeric by a fitted model.
    default_decimal: str | None = None  # Applies if no number in the file determines the mark.
    # A model file stores none of the following.
    schema: TableSchema | None = None  # That of the model that the table is read for.
    is_provisional: bool = False  # Whether other chunks will add to the evidence on each column.
    layout: Layout | None = None  # The whole table's, for a chunk.
    cell_formats: Mapping[str, CellFormat] | None = None  # The whole table's, for a chunk.

    _constraints: ClassVar[Constraints] = {
        "encoding": InstanceOf(str) | None,
        "delimiter": InstanceOf(str) | None,
        "header_line": InstanceOf(Integral) | None,
        "sheet": InstanceOf(str, Integral) | None,
        "missing": InstanceOf(Iterable) | None,
        "text": InstanceOf(Iterable) | None,
        "default_decimal": Options(".", ",") | None,
    }

    def __post_init__(self) -> None:
        validate_parameters(self)
        for name in ("missing", "text", "numeric_columns"):
            object.__setattr__(self, name, tuple(map(str, to_list(getattr(self, name)))))
        if self.decimal not in (None, ".", ","):
            raise NervuraError(INVALID_DECIMAL(value=self.decimal))
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise NervuraError(INVALID_DELIMITER(value=self.delimiter))
        if self.header_line is not None and self.header_line < 0:
            raise NervuraError(INVALID_HEADER_LINE(value=self.header_line))

    @property
    def is_chunk(self) -> bool:
        """Whether the rows are only a part of the table."""
        return self.is_provisional or self.cell_formats is not None

    def is_numeric_column(self, name: str) -> bool:
        """Return whether `numeric_columns` has the column `name`."""
        return normalize_name(name) in self._numeric_names

    def get_known_column(self, name: str) -> ColumnSchema | None:
        """Return what `schema` says about the column `name`, if anything."""
        return self._known_columns.get(normalize_name(name))

    @cached_property
    def _numeric_names(self) -> set[str]:
        return set(map(normalize_name, self.numeric_columns))

    @cached_property
    def _known_columns(self) -> dict[str, ColumnSchema]:
        columns = self.schema.columns if self.schema else ()
        return {normalize_name(column.name): column for column in columns}

    def resolve_text_columns(self, column_names: Iterable[str]) -> set[str]:
        """Return the normalized names in `text`, splitting at commas as `find_columns` does."""
        available = set(map(normalize_name, column_names))
        return {
            normalize_name(name)
            for entry in map(normalize_name, self.text)
            for name in ([entry] if entry in available else entry.split(","))
        }
