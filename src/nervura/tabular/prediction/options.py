"""The options of `train_table` and `nervura train`."""

from dataclasses import dataclass, field

from nervura.diagnostics import DiagnosticCode
from nervura.errors import NervuraError
from nervura.features.table_encoder import TableEncoder
from nervura.io.tables import ReadOptions
from nervura.tabular.config.document import Config
from nervura.tabular.prediction.budget import DEFAULT_BUDGET
from nervura.tabular.prediction.metrics import METRICS
from nervura.training.constraints import InstanceOf, Integer, Options, Real, check_parameter

GROUPED_AND_ORDERED = DiagnosticCode(
    "grouped-and-ordered-folds",
    "{@group_by} scores the model on new entities, and {@order_by} on later rows. Pass one.",
)


@dataclass(frozen=True, kw_only=True)
class TrainOptions:
    """The validated options of `train_table`, which documents them."""

    target: str = ""
    read_options: ReadOptions = field(default_factory=ReadOptions)
    encoder: TableEncoder = field(default_factory=TableEncoder)
    task: str = "auto"
    metric: str = "auto"
    group_by: str = "auto"
    order_by: str | None = None
    max_columns: int | None = None
    max_components: int | None = None
    budget_seconds: float = DEFAULT_BUDGET
    seed: int | None = 0
    config: Config | None = None  # The file that these options were completed from.

    def __post_init__(self) -> None:
        check_parameter("target", self.target, InstanceOf(str))
        check_parameter("task", self.task, Options("auto", "class", "number"))
        check_parameter("metric", self.metric, Options("auto", *METRICS))
        check_parameter("group_by", self.group_by, InstanceOf(str))
        check_parameter("order_by", self.order_by, InstanceOf(str) | None)
        if self.order_by is not None and self.group_by not in ("auto", "none"):
            raise NervuraError(GROUPED_AND_ORDERED())
        check_parameter("select", self.max_columns, Integer(1) | None)
        check_parameter("extract", self.max_components, Integer(1) | None)
        check_parameter("budget", self.budget_seconds, Real(1e-3))
        check_parameter("random_state", self.seed, Integer(0, 2**32 - 1) | None)
