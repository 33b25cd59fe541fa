import numpy as np
import polars as pl

from nervura import TableEncoder


def test_final_period_does_not_split_a_level():
    clean = pl.DataFrame({"region": ["North", "South", "D.C."] * 10})
    typed = pl.DataFrame({"region": ["North.", *clean["region"][1:]]})
    expected = TableEncoder().fit_transform(clean)
    np.testing.assert_array_equal(TableEncoder().fit_transform(typed), expected)
    np.testing.assert_array_equal(TableEncoder().fit(clean).transform(typed), expected)
