"""Lattice geometry and neighborhood functions, shared by training, plots and reports."""

from nervura.lattices.lattice import Lattice

__all__ = ["Lattice"]
