"""Format 1 classes of competitive, Hebbian and syntactic models."""

from nervura.serialization.migrations.format_1.type_migration import TypeMigration

_CLASSIFIER_RENAMES = {"usual_class_": "majority_class_"}

TYPE_MIGRATIONS = {
    "ART1": TypeMigration("competitive.art1"),
    "ARTMAP": TypeMigration("competitive.artmap"),
    "FuzzyART": TypeMigration("competitive.fuzzy_art"),
    "CompetitiveLearning": TypeMigration(
        "competitive.competitive_learning", renamed={"win_shares_": "win_frequencies_"}
    ),
    "GLVQ": TypeMigration("competitive.glvq", renamed=_CLASSIFIER_RENAMES),
    "GrowingGrid": TypeMigration("competitive.growing_grid"),
    "GrowingNeuralGas": TypeMigration("competitive.growing_neural_gas"),
    "LBG": TypeMigration("competitive.lbg"),
    "LVQ": TypeMigration(
        "competitive.lvq",
        renamed=_CLASSIFIER_RENAMES,
    ),
    "NeuralGas": TypeMigration("competitive.neural_gas"),
    "Hopfield": TypeMigration(
        "hebbian.hopfield",
        renamed={"low_": "low_value_", "knows_coding_": "is_encoding_known_"},
    ),
    "HebbianPCA": TypeMigration("hebbian.pca"),
    "Grammar": TypeMigration("syntactic.grammar"),
    "GrammarClassifier": TypeMigration("syntactic.grammar_classifier"),
}
