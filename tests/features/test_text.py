import re
import unicodedata

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import TfidfVectorizer

from nervura import TextEncoder
from nervura.errors import NervuraError

TEXTS = ["O coração já bate", "Coração, pão e AÇÃO!", "", "pão: ação"]


@pytest.mark.parametrize("stop_words", ["english", None, ["aé", "bb"]])
def test_weights_match_scikit_learn(stop_words):
    characters = [*"aaabbIitéΣσİ²東𝔸7_'-., \n\0\ud800😀", " ", " "]
    rng = np.random.default_rng(0)
    texts = [
        "".join(characters[i] for i in rng.integers(len(characters), size=n % 90))
        for n in range(700)
    ]
    reference = TfidfVectorizer(
        token_pattern=r"\b[^\W\d_]{2,}\b", min_df=2, stop_words=stop_words, sublinear_tf=True
    )
    encoder = TextEncoder(stop_words=stop_words)
    assert_allclose(
        encoder.fit_transform(iter(texts[:500])).toarray(),
        reference.fit_transform(texts[:500]).toarray(),
    )
    assert encoder.terms_ == reference.get_feature_names_out().tolist()
    for unseen in texts[500:], [""], texts[:2]:
        assert_allclose(encoder.transform(unseen).toarray(), reference.transform(unseen).toarray())


def test_max_terms_keeps_the_most_frequent_with_alphabetical_ties():
    assert TextEncoder(2).fit(["zinc zinc oil corn", "oil corn zinc"]).terms_ == ["corn", "zinc"]


def test_decomposed_and_composed_unicode_give_the_same_terms():
    decomposed = [unicodedata.normalize("NFD", text) for text in TEXTS]
    encoder = TextEncoder().fit(decomposed)
    assert encoder.terms_ == ["ação", "coração", "pão"]
    assert_allclose(encoder.transform(decomposed).toarray(), encoder.transform(TEXTS).toarray())


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ("one text", "not one string"),
        (pl.DataFrame({"said": TEXTS}), "or a table"),
        (pl.Series([*TEXTS, None]), "None, which is not a string"),
        ([], "share no words"),
        (["oil", "wheat"], "share no words"),
    ],
)
def test_invalid_texts_raise(texts, message):
    with pytest.raises(NervuraError, match=re.escape(message)):
        TextEncoder().fit(texts)
