"""The leaky integrate-and-fire neuron."""

import math
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_array

from nervura.kernels.arrays import Floats
from nervura.training.constraints import Real, check_parameter


class Spikes(NamedTuple):
    """The response of a neuron.

    Parameters
    ----------
    potentials : ndarray of shape (n_steps,)
        The membrane potential at the end of each time step, in mV.
    times : ndarray of shape (n_spikes,)
        The spike times, in ms.
    """

    potentials: Floats
    times: Floats


def integrate_and_fire(
    drive: Any,
    *,
    duration: float | None = None,
    step: float = 0.1,
    leak: float = 10.0,
    rest: float = -70.0,
    threshold: float = -50.0,
    refractory: float = 2.0,
) -> Spikes:
    """Simulate a leaky integrate-and-fire neuron.

    The membrane potential decays exponentially towards `rest + drive`. When it reaches
    `threshold`, the neuron spikes, and the potential stays at `rest` for the refractory period.

    Parameters
    ----------
    drive : float or array-like of shape (n_steps,)
        The net input (excitation minus inhibition) in each time step, expressed as the steady-state
        potential in mV above `rest`.
    duration : float, default=None
        The length of the simulation in ms. If it is given, `drive` is one constant.
    step : float, default=0.1
        The time step, in ms.
    leak : float, default=10.0
        The membrane time constant, in ms.
    rest : float, default=-70.0
        The resting potential, in mV.
    threshold : float, default=-50.0
        The firing threshold, in mV.
    refractory : float, default=2.0
        The refractory period, in ms.

    Returns
    -------
    Spikes
        The membrane `potentials` and the spike `times`.

    References
    ----------
    W. Gerstner and W. M. Kistler, "Spiking Neuron Models", Cambridge University Press, 2002.

    Examples
    --------
    >>> len(integrate_and_fire([19] * 500).times), len(integrate_and_fire([30] * 500).times)
    (0, 4)
    """
    check_parameter("step", step, Real(1e-9))
    check_parameter("leak", leak, Real(1e-9))
    check_parameter("rest", rest, Real(-1e300))
    check_parameter("threshold", threshold, Real(rest + 1e-9))
    check_parameter("refractory", refractory, Real(0))
    check_parameter("duration", duration, Real(step, 1e7 * step) | None)
    if duration is not None:
        drive = np.full(round(duration / step), drive)
    drive = check_array(drive, ensure_2d=False, dtype=np.float64, input_name="drive").ravel()
    potentials, spike_times = np.empty(len(drive)), []
    potential, decay, refractory_end = rest, math.exp(-step / leak), 0
    for index, steady_state in enumerate((rest + drive).tolist()):
        if index >= refractory_end:
            potential = steady_state + (potential - steady_state) * decay
        potentials[index] = min(potential, threshold)
        if potential >= threshold:
            spike_times.append((index + 1) * step)
            potential, refractory_end = rest, index + 1 + round(refractory / step)
    return Spikes(potentials, np.array(spike_times))
