import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

from nervura.applications.speech import language_model
from nervura.applications.speech.alignment import align_frames, build_transcript_graph
from nervura.applications.speech.decoding import ViterbiDecoder
from nervura.applications.speech.error_rate import compute_error_rate

# "a" and "b" share a prefix, "b" has two pronunciations, and "c" is a homophone of "a".
LEXICON = [("pau", [0, 0]), ("a", [1, 2]), ("b", [1, 3, 2]), ("b", [3, 3]), ("c", [1, 2])]
TOKEN_INDICES = {"pau": 0, "a": 1, "b": 2, "c": 3}


def make_decoder(sequences, **options):
    model = language_model.adapt_model(
        language_model.make_uniform_model(4), TOKEN_INDICES, sequences
    )
    return ViterbiDecoder.from_lexicon(LEXICON, model, acoustic_scale=1.0, **options)


def score_best_alignment(states, log_likelihoods):
    """Try every division of the frames among `states`."""
    frames = range(len(log_likelihoods))
    return max(
        log_likelihoods[frames, np.repeat(states, np.diff([0, *cuts, len(frames)]))].sum()
        for cuts in itertools.combinations(frames[1:], len(states) - 1)
    )


@pytest.mark.parametrize("seed", range(10))
def test_the_decoder_matches_an_exhaustive_search(seed):
    rng = np.random.default_rng(seed)
    decoder = make_decoder([rng.choice(["a", "b", "c"], 6).tolist()])
    transitions = decoder.backoff_log_weights[:, None] + decoder.unigram_log_probabilities
    transitions[tuple(decoder.bigrams.T)] = decoder.bigram_log_probabilities
    assert_allclose(np.exp(transitions).sum(axis=1), 1, rtol=1e-6)
    log_likelihoods = 3 * rng.normal(size=(7, 4))

    scores = {}
    for count in 1, 2, 3:
        for entries in itertools.product(LEXICON, repeat=count):
            tokens, states = tuple(token for token, _ in entries), sum((s for _, s in entries), [])  # noqa: RUF017
            if len(states) <= 7:
                indices = [TOKEN_INDICES[token] for token in tokens]
                score = transitions[[0, *indices[:-1]], indices].sum()
                score += score_best_alignment(states, log_likelihoods)
                scores[tokens] = max(score, scores.get(tokens, -np.inf))

    decoded = tuple(token for token, _, _ in decoder.decode(log_likelihoods))
    assert scores[decoded] == pytest.approx(max(scores.values()))


@pytest.mark.parametrize("beam", [5.0, np.inf])
def test_tokens_have_their_frames_and_the_bigrams_select_a_homophone(beam):
    log_likelihoods = 20 * np.eye(4)[[0, 0, 0, 3, 3, 1, 1, 2]]
    decoded = make_decoder([["a"], ["b", "c"], ["b", "c"]], beam=beam).decode(log_likelihoods)
    assert decoded == [("pau", 0, 3), ("b", 3, 5), ("c", 5, 8)]


def test_an_input_shorter_than_every_entry_decodes_to_nothing():
    assert make_decoder([["a", "b"]]).decode(np.zeros((1, 4))) == []


@pytest.mark.parametrize("seed", range(5))
def test_forced_alignment_matches_an_exhaustive_search(seed):
    segments = [[[], [0]], [[1, 2], [3]], [[], [0]], [[2, 1]]]
    log_likelihoods = np.random.default_rng(seed).normal(size=(8, 4))
    expected = max(
        score_best_alignment(list(itertools.chain(*choices)), log_likelihoods)
        for choices in itertools.product(*segments)
    )
    states = align_frames(build_transcript_graph(segments), log_likelihoods)
    assert log_likelihoods[range(8), states].sum() == pytest.approx(expected)


def test_the_english_model_is_normalized_and_adapts_to_a_text():
    words = ["pau", "united", "states", "banana", "the", "of"]
    indices = {word: index for index, word in enumerate(words)}
    general = language_model.load_english_model(indices)
    adapted = language_model.adapt_model(general, indices, [["united", "banana"]] * 5)
    for model, expected in (general, "states"), (adapted, "banana"):
        probabilities = model.discounted.toarray() + np.outer(model.backoff_weights, model.unigrams)
        assert_allclose(probabilities.sum(axis=1), 1)
        assert words[probabilities[indices["united"]].argmax()] == expected


def test_the_error_rate_is_edits_per_reference_token():
    assert compute_error_rate([("kitten", "sitting"), ("ab", "")]) == 5 / 8
