"""Type tags of Hebbian models."""

from nervura.hebbian.hopfield import Hopfield
from nervura.hebbian.pca import HebbianPCA

TYPES = {
    "hebbian.hopfield": Hopfield,
    "hebbian.pca": HebbianPCA,
}
