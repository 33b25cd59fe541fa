"""Type tags of perceptrons and multilayer networks."""

from nervura.perceptrons.adaline import Adaline
from nervura.perceptrons.backprop import Backprop
from nervura.perceptrons.embedding import Embedding
from nervura.perceptrons.ensemble_network import EnsembleNetwork
from nervura.perceptrons.madaline import Madaline
from nervura.perceptrons.mlp import MLPClassifier, MLPRegressor
from nervura.perceptrons.perceptron import Perceptron
from nervura.perceptrons.rule_network import RuleNetwork
from nervura.perceptrons.threshold import ThresholdNetwork

TYPES = {
    "perceptrons.adaline": Adaline,
    "perceptrons.backprop": Backprop,
    "perceptrons.embedding": Embedding,
    "perceptrons.ensemble_network": EnsembleNetwork,
    "perceptrons.madaline": Madaline,
    "perceptrons.mlp_classifier": MLPClassifier,
    "perceptrons.mlp_regressor": MLPRegressor,
    "perceptrons.perceptron": Perceptron,
    "perceptrons.rule_network": RuleNetwork,
    "perceptrons.threshold_network": ThresholdNetwork,
}
