"""Type tags of optimizer state."""

from nervura.training.adam import Moments

TYPES = {
    "training.adam_state": Moments,
}
