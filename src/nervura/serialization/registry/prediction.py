"""Type tags of table predictors."""

from nervura.tabular.prediction import ensemble, extra_columns, fold_features
from nervura.tabular.prediction.decisions import PredictionIntervals
from nervura.tabular.prediction.guard import TrainingProfile
from nervura.tabular.prediction.model import TablePredictor
from nervura.tabular.prediction.preprocessing import FeaturePipeline
from nervura.tabular.prediction.reasons import TypicalValues

TYPES = {
    "prediction.predictor": TablePredictor,
    "prediction.feature_pipeline": FeaturePipeline,
    "prediction.date_column": extra_columns.DateColumn,
    "prediction.level_column": extra_columns.LevelColumn,
    "prediction.level_encoding": fold_features.LevelEncoding,
    "prediction.fold_encoder": fold_features.FoldEncoder,
    "prediction.ensemble": ensemble.Ensemble,
    "prediction.fold_model": ensemble.FoldModel,
    "prediction.member": ensemble.Member,
    "prediction.estimator_network": ensemble.EstimatorNetwork,
    "prediction.target_scale": ensemble.TargetScale,
    "prediction.prediction_intervals": PredictionIntervals,
    "prediction.typical_values": TypicalValues,
    "prediction.training_profile": TrainingProfile,
}
