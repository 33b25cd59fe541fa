"""Type tags of lattices."""

from nervura.lattices.lattice import Lattice

TYPES = {
    "lattices.lattice": Lattice,
}
