import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import subspace_angles
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA

from nervura import HebbianPCA, NervuraError

DIGITS = load_digits().data
REFERENCE_PCA = PCA(5).fit(DIGITS)


@pytest.mark.parametrize("rule", ["sanger", "oja"])
def test_constant_rate_matches_naive_implementation(rule):
    X = np.random.default_rng(0).normal(size=(50, 5))
    W = HebbianPCA(3, n_steps=0, random_state=0).fit(X).weights_
    for step, x in enumerate(X, start=1):
        x = x - np.vstack([X, X[:step]]).mean(axis=0)
        outer = np.outer(W @ x, W @ x)
        W = W + 0.01 * (np.outer(W @ x, x) - (np.tril(outer) if rule == "sanger" else outer) @ W)
    model = HebbianPCA(3, rule=rule, learning_rate=0.01, n_epochs=1, shuffle=False, random_state=0)
    assert_allclose(model.fit(X).weights_, W)


@pytest.mark.parametrize("scale", [1e-8, 1, 1e8])
def test_sanger_rule_finds_leading_eigenvectors_at_any_scale(scale):
    model = HebbianPCA(5, random_state=0).fit(DIGITS * scale)
    assert np.abs(np.sum(model.components_ * REFERENCE_PCA.components_, axis=1)).min() > 0.995
    assert_allclose(
        model.explained_variance_, REFERENCE_PCA.explained_variance_ * scale**2, rtol=0.03
    )
    reconstructed = model.inverse_transform(model.transform(DIGITS * scale)) / scale
    assert (
        np.abs(
            reconstructed - REFERENCE_PCA.inverse_transform(REFERENCE_PCA.transform(DIGITS))
        ).mean()
        < 0.1
    )


def test_oja_rule_finds_principal_subspace_with_partial_fit():
    model = HebbianPCA(5, rule="oja", random_state=0)
    for indices in np.array_split(np.random.default_rng(0).integers(1797, size=100_000), 500):
        model.partial_fit(DIGITS[indices])
    assert subspace_angles(model.components_.T, REFERENCE_PCA.components_.T).max() < 0.1


def test_excessive_learning_rate_raises_divergence_error():
    with pytest.raises(NervuraError, match="diverged with learning_rate=1"):
        HebbianPCA(learning_rate=1).fit(DIGITS)
