"""The model that `train_table` fits and `apply_table` predicts with."""

from dataclasses import dataclass
from types import NoneType

import numpy as np

from nervura.checks import require_array, require_instance
from nervura.io.tables import ReadOptions
from nervura.kernels.arrays import Floats, Ints
from nervura.tabular.prediction.decisions import PredictionIntervals
from nervura.tabular.prediction.ensemble import Ensemble
from nervura.tabular.prediction.guard import TrainingProfile
from nervura.tabular.prediction.metrics import METRICS, Outcomes
from nervura.tabular.prediction.preprocessing import FeaturePipeline
from nervura.tabular.prediction.reasons import TypicalValues
from nervura.training.constraints import InstanceOf, Integer, Options, Real, check_parameter


@dataclass(frozen=True)
class TablePredictor:
    """The fitted model of `train_table`. It stores no row names or targets.

    Pass it to `apply_table`, `save` or `to_onnx`.

    Parameters
    ----------
    read_options : ReadOptions
        The column types and missing-value markers that new files are read with.
    pipeline : FeaturePipeline
        The encoders of the table's columns.
    estimator : Ensemble
        The blended networks of each fold.
    target : str
        The name of the target column.
    classes : list of str or None
        The class names, in the order of the ensemble's outputs. None for regression.
    class_weights : ndarray of shape (n_outputs,)
        The predicted class has the largest product of probability and weight.
    metric : str
        The measure that new rows with a target are scored by, such as "roc_auc".
    positive_class : int, default=0
        Of two classes, the index of the one that precision, recall and reasons refer to.
    validation_score : float or None, default=None
        The cross-validated value of `metric`.
    intervals : PredictionIntervals or None, default=None
        The calibration of 90% intervals. Without it, predictions have none.
    typical_values : list of TypicalValues or None, default=None
        The important columns' values that reasons compare a row with. Without it, there are none.
    profile : TrainingProfile or None, default=None
        The ranges of the training rows. Without it, new rows are not compared with them.
    """

    read_options: ReadOptions
    pipeline: FeaturePipeline
    estimator: Ensemble
    target: str
    classes: list[str] | None
    class_weights: Floats
    metric: str
    positive_class: int = 0
    validation_score: float | None = None
    intervals: PredictionIntervals | None = None
    typical_values: list[TypicalValues] | None = None
    profile: TrainingProfile | None = None

    @property
    def task(self) -> str:
        """Either "class" or "number"."""
        return "number" if self.classes is None else "class"

    def _make_outcomes(self, actual: Floats | Ints, outputs: Floats) -> Outcomes:
        row_weights = np.ones(len(outputs))
        return Outcomes(actual, outputs, self.class_weights, self.positive_class, row_weights)

    def check_state(self) -> None:
        """Raise `NervuraError` if the fields of a loaded model are inconsistent."""
        check_parameter("read_options", self.read_options, InstanceOf(ReadOptions))
        check_parameter("pipeline", self.pipeline, InstanceOf(FeaturePipeline))
        check_parameter("estimator", self.estimator, InstanceOf(Ensemble))
        for name in (self.target, *(self.classes or ())):
            check_parameter("target, and each of classes,", name, InstanceOf(str))
        output_count = 1 if self.classes is None else max(2, len(self.classes))
        self.estimator.check_arrays(self.pipeline.feature_count, output_count)
        require_array("class_weights", self.class_weights, (len(self.classes or [self.target]),))
        metrics = [key for key, metric in METRICS.items() if metric.task == self.task]
        check_parameter("metric", self.metric, Options(*metrics))
        check_parameter("positive_class", self.positive_class, Integer(0, output_count - 1))
        check_parameter("validation_score", self.validation_score, Real(-1e300, 1e300) | None)
        require_instance("intervals", self.intervals, PredictionIntervals, NoneType)
        for typical in self.typical_values or ():
            shape = self.pipeline.column_features[typical.name].shape
            require_array("typical_values", typical.features, shape)
        if self.profile is not None:
            self.profile.check_arrays(self.pipeline.feature_count)
