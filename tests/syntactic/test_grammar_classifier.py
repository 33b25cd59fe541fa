import numpy as np
import pytest

from nervura import GrammarClassifier, NervuraError, load, save


def test_closed_classifier_evaluates_all_rotations():
    grammars = {"ab": "S -> 'a' S 'b' | 'x'", "ac": "S -> 'a' S 'c' | 'x'"}
    model = GrammarClassifier(grammars, closed=True)
    assert model.predict(["ccaax", "bbaax", "caaxcc"]).tolist() == ["ac", "ab", "ac"]
    assert model.distances(["ccaax"]).tolist() == [[2, 0]]
    assert model.log_likelihoods(["ccaax"])[0, 1] == pytest.approx(np.log(1 / 8))


def test_closed_fit_is_rotation_invariant():
    grammars = {"ab": "S -> 'a' S 'b' | 'x'"}
    model = GrammarClassifier(grammars, closed=True).fit(["bbaax", "baaaxbb"], ["ab", "ab"])
    expected = GrammarClassifier(grammars).fit(["aaxbb", "aaaxbbb"], ["ab", "ab"])
    assert model.log_likelihoods(["axb"]) == pytest.approx(expected.log_likelihoods(["axb"]))


def test_fitted_probabilities_are_saved_and_loaded(tmp_path):
    model = GrammarClassifier(dict.fromkeys([1, 2], "S -> 'a' S | 'b' S |"))
    save(model.fit(["aaab", "aaxa", "bbba", "bb"], [1, 1, 2, 2]), tmp_path / "model.nervura")
    assert load(tmp_path / "model.nervura").predict(["abb", "aab"]).tolist() == [2, 1]


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (["a"], ["other"], "label 'other', which has no grammar"),
        (["a", "a"], ["a"], r"y has shape \(1,\); expected \(2,\)"),
        ("a", ["a"], "X must be a list of strings"),
    ],
)
def test_fit_rejects_invalid_input(X, y, message):
    with pytest.raises(NervuraError, match=message):
        GrammarClassifier({"a": "S -> 'a'"}).fit(X, y)


@pytest.mark.parametrize("name", ["grammars", "by", "closed", "n_jobs"])
def test_fit_rejects_invalid_parameter(name):
    model = GrammarClassifier({"a": "S -> 'a'"}).set_params(**{name: object()})
    with pytest.raises(NervuraError, match=f"^{name} must be"):
        model.fit(["a"], ["a"])
