"""The options of `map_table` and `nervura map`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from nervura.features.table_encoder import TableEncoder
from nervura.io.tables import ReadOptions
from nervura.tabular.config.document import Config
from nervura.tabular.mapping.alarms import UNUSUAL
from nervura.tabular.mapping.clustering import MAX_GROUPS
from nervura.tabular.mapping.neighbors import MAX_NEIGHBORS
from nervura.tabular.row_filters import RowFilter
from nervura.training.constraints import InstanceOf, Integer, Options, check_parameter

FORMATS = ("csv", "xlsx", "parquet")


@dataclass(frozen=True, kw_only=True)
class MapOptions:
    """The validated options of `map_table`, which documents them."""

    read_options: ReadOptions = field(default_factory=ReadOptions)
    encoder: TableEncoder = field(default_factory=TableEncoder)
    row_filter: RowFilter = field(default_factory=RowFilter)
    group_count: int | None = None
    unusual: int | str | None = None
    som_parameters: dict[str, Any] = field(default_factory=dict)
    seed: int | None = 0
    keep: Sequence[str] = ()
    per: str | None = None
    with_rows: bool = True
    format: str = "csv"
    neighbors: int | None = None
    config: Config | None = None  # The file that these options were completed from.

    def __post_init__(self) -> None:
        check_parameter("groups", self.group_count, Integer(1, MAX_GROUPS) | None)
        check_parameter("format", self.format, Options(*FORMATS))
        check_parameter("neighbors", self.neighbors, Integer(1, MAX_NEIGHBORS) | None)
        check_parameter("per", self.per, InstanceOf(str) | None)
        check_parameter("unusual", self.unusual, UNUSUAL | None)
        check_parameter("random_state", self.seed, Integer(0, 2**32 - 1) | None)
