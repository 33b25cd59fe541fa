import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError
from support.samples import add_missing_values, make_blobs

from nervura import (
    LVQ,
    SOM,
    NervuraError,
    SOMClassifier,
    read_codebook,
    read_table,
    write_codebook,
    write_pak_data,
)

X, y = make_blobs()


def test_a_map_and_its_classes_round_trip(tmp_path):
    som = SOMClassifier((3, 5), neighborhood="bubble").fit(X, np.array(["#", "b c", "d"])[y])
    write_codebook(som, tmp_path / "m.cod")
    assert (tmp_path / "m.cod").read_text().startswith("5 hexa 5 3 bubble\n")
    loaded = read_codebook(tmp_path / "m.cod")
    assert loaded.lattice_ == som.lattice_
    assert_array_equal(loaded.prototypes_, som.prototypes_)
    assert loaded.unit_labels_ == [[label.replace(" ", "_")] for label in som.unit_classes_]


def test_rows_round_trip_with_missing_values_labels_and_weights(tmp_path):
    write_pak_data(add_missing_values(X), tmp_path / "d.dat", np.array(["#", "b", "d"])[y], 1 + y)
    frame = read_table(tmp_path / "d.dat")
    assert_array_equal(frame[:, :5].to_numpy(), add_missing_values(X))
    assert frame["label"][:3].to_list() == ["#", "b", "d"]
    assert_array_equal(frame["weight"], 1 + y)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "dimension"),
        ("2\n1 2\n", "not a codebook"),
        ("2 hexa 2 1 bubble\n1 2\n", "should have 2 rows"),
        ("2 hexa 1 1 bubble\n1 x\n", "missing or infinite value in prototype 1"),
        ("2 hexa 1 1 bubble\n# note\n1\n", "Line 3 has 1 values"),
        ("2 hexa 1 1 bubble\n1 y\n", 'Line 2 has "y"'),
    ],
)
def test_an_invalid_codebook_is_rejected(text, message, tmp_path):
    (tmp_path / "m.cod").write_text(text)
    with pytest.raises(NervuraError, match=message):
        read_codebook(tmp_path / "m.cod")


@pytest.mark.parametrize("model", [SOM(), LVQ()])
def test_an_unfitted_model_is_rejected(model, tmp_path):
    with pytest.raises(NotFittedError):
        write_codebook(model, tmp_path / "m.cod")
