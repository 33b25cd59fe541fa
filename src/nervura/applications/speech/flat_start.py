"""The acoustic state of each training frame, from timed labels or from transcripts alone."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from nervura.applications.speech.alignment import align_frames, build_transcript_graph
from nervura.applications.speech.corpus import Utterance
from nervura.applications.speech.lexicon import STATES_PER_PHONE
from nervura.features.audio import FRAMES_PER_SECOND
from nervura.kernels.arrays import Floats, Ints
from nervura.perceptrons.mlp import MLPClassifier

type PhoneStates = Mapping[str, Sequence[int]]

_GAUSSIAN_ITERATIONS, _NETWORK_ITERATIONS = 12, 2
_MIN_PROBABILITY = 1e-8


def label_frames(
    utterances: Sequence[Utterance],
    frames: Sequence[Floats],
    rows: Sequence[Floats],
    phone_states: PhoneStates,
    seed: int,
) -> list[Ints]:
    """Return the states of each utterance, given its `frames` and their `rows` with context.

    An utterance without timed labels is first divided evenly among its states. It is then
    realigned by Gaussians, which cannot memorize that division, and finally by a network.
    """
    labels = [
        _divide_evenly(utterance, energies[:, 0], phone_states)
        if utterance.end_times is None
        else _divide_timed_phones(utterance, utterance.end_times, len(energies), phone_states)
        for utterance, energies in zip(utterances, frames, strict=True)
    ]
    graphs = {
        index: build_transcript_graph(
            [[_list_states(phones, phone_states) for phones in part] for part in utterance.segments]
        )
        for index, utterance in enumerate(utterances)
        if utterance.end_times is None
    }
    if not graphs:
        return labels
    state_count = max(map(max, phone_states.values())) + 1

    features = list(map(_append_deltas, frames))
    for _ in range(_GAUSSIAN_ITERATIONS):
        weights, biases = _fit_gaussians(np.vstack(features), np.concatenate(labels), state_count)
        for index, graph in graphs.items():
            labels[index] = align_frames(graph, features[index] @ weights + biases)

    for _ in range(_NETWORK_ITERATIONS):
        y = np.concatenate(labels)
        network = MLPClassifier((128,), n_epochs=4, label_smoothing=0, random_state=seed)
        network.fit(np.vstack(rows), y)
        for index, graph in graphs.items():
            labels[index] = align_frames(graph, _score_states(network, rows[index], y, state_count))
    return labels


def _list_states(phones: Sequence[str], phone_states: PhoneStates) -> list[int]:
    return [state for phone in phones for state in phone_states[phone]]


def _divide_evenly(utterance: Utterance, energies: Floats, phone_states: PhoneStates) -> Ints:
    """Spread the first pronunciations over the frames between the leading and trailing silence."""
    states = _list_states([phone for part in utterance.segments for phone in part[0]], phone_states)
    low, high = np.percentile(energies, [2, 98])
    start, end = np.flatnonzero(energies >= 0.65 * low + 0.35 * high)[[0, -1]]
    labels = np.zeros(len(energies), np.int64)
    positions = np.linspace(0, len(states), end + 1 - start, endpoint=False).astype(int)
    labels[start : end + 1] = np.array(states)[positions]
    return labels


def _divide_timed_phones(
    utterance: Utterance, end_times: Floats, frame_count: int, phone_states: PhoneStates
) -> Ints:
    """Divide each phone's interval evenly among its states. Later frames are pauses."""
    states = _list_states([part[0][0] for part in utterance.segments], phone_states)
    boundaries = np.linspace(np.append(0, end_times[:-1]), end_times, STATES_PER_PHONE + 1, axis=1)
    frame_times = np.arange(frame_count) / FRAMES_PER_SECOND
    return np.append(states, 0)[np.searchsorted(boundaries[:, 1:].ravel(), frame_times, "right")]


def _append_deltas(frames: Floats) -> Floats:
    """Return the first 13 coefficients with their first and second differences over 40 ms."""
    padded = np.pad(frames[:, :13], ((2, 2), (0, 0)), "edge")
    before, centre, after = padded[:-4], padded[2:-2], padded[4:]
    return np.hstack([centre, after - before, after + before - 2 * centre])


def _fit_gaussians(X: Floats, y: Ints, state_count: int) -> tuple[Floats, Floats]:
    """Return the linear log likelihoods of one Gaussian per state, with a shared covariance."""
    sums = np.zeros((state_count, X.shape[1]))
    np.add.at(sums, y, X)
    means = sums / (np.bincount(y, minlength=state_count)[:, None] + 1)
    covariance = np.cov(X - means[y], rowvar=False) + 1e-3 * np.eye(X.shape[1])
    weights = np.linalg.solve(covariance, means.T)
    return weights, -0.5 * np.einsum("sf,fs->s", means, weights)


def _score_states(network: Any, X: Floats, y: Ints, state_count: int) -> Floats:
    """Return log posteriors over log priors. A state that `y` lacks gets the minimum."""
    ratios = np.zeros((len(X), state_count))
    ratios[:, network.classes_] = (
        network.predict_proba(X) * len(y) / np.bincount(y)[network.classes_]
    )
    return np.log(np.maximum(ratios, _MIN_PROBABILITY))
