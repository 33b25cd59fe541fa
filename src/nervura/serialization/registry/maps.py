"""Type tags of self-organizing maps."""

from nervura.maps.anomaly.ensemble import CodebookEnsemble
from nervura.maps.anomaly.scaling import FrequencyScaler
from nervura.maps.classifier import SOMClassifier
from nervura.maps.clusterer import SOMClusterer
from nervura.maps.clustering.embedding import Embedding
from nervura.maps.clustering.partitions import GaussianPartition, PrototypePartition
from nervura.maps.hierarchy import HierarchicalSOM
from nervura.maps.outliers import SOMOutlierDetector
from nervura.maps.regressor import SOMRegressor
from nervura.maps.som import SOM

TYPES = {
    "maps.som": SOM,
    "maps.som_classifier": SOMClassifier,
    "maps.som_clusterer": SOMClusterer,
    "maps.cluster_embedding": Embedding,
    "maps.gaussian_partition": GaussianPartition,
    "maps.prototype_partition": PrototypePartition,
    "maps.som_regressor": SOMRegressor,
    "maps.som_outlier_detector": SOMOutlierDetector,
    "maps.codebook_ensemble": CodebookEnsemble,
    "maps.frequency_scaler": FrequencyScaler,
    "maps.hierarchical_som": HierarchicalSOM,
}
