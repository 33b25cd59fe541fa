from .inference import PredictionResult as PredictionResult
from .map_result import MapResult as MapResult
from .training import TrainingResult as TrainingResult
