"""Type tags of scikit-learn's pipeline, scalers and PCA."""

from sklearn.decomposition import PCA
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import (
    MaxAbsScaler,
    MinMaxScaler,
    Normalizer,
    RobustScaler,
    StandardScaler,
)

TYPES = {
    "sklearn.pipeline": Pipeline,
    "sklearn.pca": PCA,
    "sklearn.max_abs_scaler": MaxAbsScaler,
    "sklearn.min_max_scaler": MinMaxScaler,
    "sklearn.normalizer": Normalizer,
    "sklearn.robust_scaler": RobustScaler,
    "sklearn.standard_scaler": StandardScaler,
}
