import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist

from nervura import NervuraError, NervuraWarning, map_table
from nervura.io.tables import chunks
from nervura.tabular.mapping import neighbors

X = np.random.default_rng(0).normal(size=(60, 3))
X[1] = X[0]
FRAME = pl.DataFrame(X, ["a", "b", "c"]).with_columns(name=pl.format("Site {}", pl.int_range(60)))


@pytest.mark.parametrize(("metric", "oracle"), [("euclidean",) * 2, ("manhattan", "cityblock")])
def test_neighbors_equal_a_brute_force_search(tmp_path, monkeypatch, metric, oracle):
    monkeypatch.setattr(neighbors, "_PAIRS_PER_BATCH", 50)
    result = map_table(FRAME, som={"metric": metric}, leave_out="Site 2")
    numbers = np.delete(np.arange(1, 61), 2)
    features = result.model.encoder.transform(FRAME[numbers - 1])
    distances = cdist(features, features, oracle) + np.diag(np.full(59, np.inf))
    expected = numbers[distances.argsort(axis=1, kind="stable")[:, :3]]
    result.write(tmp_path, neighbors=3)
    pairs = pl.read_csv(tmp_path / "neighbors.csv")
    assert pairs["row"].to_list() == numbers.repeat(3).tolist()
    assert pairs["neighbor_row"].to_list() == expected.ravel().tolist()
    assert pairs["neighbor_name"].equals(FRAME["name"][expected.ravel() - 1])
    assert pairs["distance"].to_numpy() == pytest.approx(
        np.sort(distances)[:, :3].ravel(), abs=1e-4
    )
    for row in 11, "Site 10", " site 10":
        found = result.find_neighbors(row, count=3)
        assert found.columns[:2] == ["name", "distance"]
        assert found["row"].to_list() == expected[9].tolist()


def test_a_row_without_values_has_no_neighbors_and_is_none():
    result = map_table(pl.concat([FRAME, pl.DataFrame({"name": ["Empty"]})], how="diagonal"))
    assert result.find_neighbors("Empty").is_empty()
    assert sorted(result.find_neighbors(1, count=100)["row"]) == list(range(2, 61))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([0], "no row number 0"),
        (["x"], 'No row has "x"'),
        (["Site 0"], "1 or 61"),
        ([1, 0], "count"),
    ],
)
def test_an_invalid_query_is_an_error(arguments, message):
    with pytest.raises(NervuraError, match=message):
        map_table(pl.concat([FRAME, FRAME[0]])).find_neighbors(*arguments)


def test_a_number_that_also_names_another_row_is_reported():
    result = map_table(FRAME.with_columns(name=pl.int_range(60)), name="name")
    with pytest.warns(NervuraWarning, match='pass "7"'):
        assert result.find_neighbors(7).equals(result.find_neighbors("6"))


def test_a_streamed_table_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "STREAMING_MIN_CELLS", 0)
    FRAME.write_parquet(tmp_path / "t.parquet")
    result = map_table(tmp_path / "t.parquet")
    with pytest.raises(NervuraError, match="streamed"):
        result.find_neighbors(1)
    with pytest.raises(NervuraError, match="streamed"):
        result.write(tmp_path, neighbors=1)
