"""Format 1 classes of scikit-learn's pipeline, scalers and PCA."""

from nervura.serialization.migrations.format_1.type_migration import TypeMigration

TYPE_MIGRATIONS = {
    "Pipeline": TypeMigration("sklearn.pipeline"),
    "PCA": TypeMigration("sklearn.pca"),
    "MaxAbsScaler": TypeMigration("sklearn.max_abs_scaler"),
    "MinMaxScaler": TypeMigration("sklearn.min_max_scaler"),
    "Normalizer": TypeMigration("sklearn.normalizer"),
    "RobustScaler": TypeMigration("sklearn.robust_scaler"),
    "StandardScaler": TypeMigration("sklearn.standard_scaler"),
}
