"""Activation functions and their derivatives, on SIMD vectors."""

from typing import NamedTuple

from nervura.kernels.compiler import inline
from nervura.kernels.simd import Vector, absolute, exp, fma, maximum, minimum, select_less, splat

IDENTITY, RELU, LEAKY_RELU, SIGMOID, TANH, SILU, RAMP, STEP, SOFTMAX = range(9)
CROSS_ENTROPY_SIGMOID = 9
"""An output sigmoid under the cross-entropy loss, which cancels its derivative."""

ACTIVATION_CODES = {
    "identity": IDENTITY,
    "relu": RELU,
    "leaky_relu": LEAKY_RELU,
    "sigmoid": SIGMOID,
    "tanh": TANH,
    "silu": SILU,
    "ramp": RAMP,
    "step": STEP,
}


class Activations(NamedTuple):
    """The activation codes of a network's layers, and the factor on every pre-activation."""

    hidden: int
    output: int
    steepness: float = 1.0


@inline
def apply_activation(code: int, z: Vector) -> tuple[Vector, Vector]:
    """Return the activation of `z` and its derivative.

    SOFTMAX returns `z` unchanged, because normalizing needs all vectors of the layer.
    """
    zero, half, one = splat(0, z), splat(0.5, z), splat(1, z)
    if code in (RELU, LEAKY_RELU):
        derivative = select_less(zero, z, one, splat(0.01 if code == LEAKY_RELU else 0, z))
        return z * derivative, derivative
    if code in (IDENTITY, SOFTMAX):
        return z, one
    if code == RAMP:
        return minimum(maximum(z + half, zero), one), select_less(absolute(z), half, one, zero)
    if code == STEP:
        return select_less(zero, z, one, zero), zero
    logistic = one / (one + exp(zero - (z + z if code == TANH else z)))
    derivative = logistic * (one - logistic)
    if code in (SIGMOID, CROSS_ENTROPY_SIGMOID):
        return logistic, derivative if code == SIGMOID else one
    if code == TANH:
        return logistic + logistic - one, derivative * splat(4, z)
    return z * logistic, fma(z, derivative, logistic)
