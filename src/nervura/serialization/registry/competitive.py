"""Type tags of competitive learning models."""

from nervura.competitive.art import ART1, ARTMAP, FuzzyART
from nervura.competitive.competitive_learning import CompetitiveLearning
from nervura.competitive.glvq import GLVQ
from nervura.competitive.growing_grid import GrowingGrid
from nervura.competitive.growing_neural_gas import GrowingNeuralGas
from nervura.competitive.lbg import LBG
from nervura.competitive.lvq import LVQ
from nervura.competitive.neural_gas import NeuralGas

TYPES = {
    "competitive.art1": ART1,
    "competitive.artmap": ARTMAP,
    "competitive.fuzzy_art": FuzzyART,
    "competitive.competitive_learning": CompetitiveLearning,
    "competitive.glvq": GLVQ,
    "competitive.growing_grid": GrowingGrid,
    "competitive.growing_neural_gas": GrowingNeuralGas,
    "competitive.lbg": LBG,
    "competitive.lvq": LVQ,
    "competitive.neural_gas": NeuralGas,
}
