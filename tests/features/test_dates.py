import datetime

import polars as pl
import pytest

from nervura.features.dates import parse_dates


@pytest.mark.parametrize(
    "text",
    [
        "2020-03-14", "2020/3/14", "20200314", "43904", "14/03/2020", "3/14/20", "14.03.2020",
        "D-14/3/20", "14-Mar-20", "March 14th, 2020", "14 de março de 2020",
        "Sat, 14 Mar 2020", "2020-03-14T00:00:00Z", "3/14/2020 12:00 AM",
    ],
)  # fmt: skip
def test_common_notations(text):
    assert parse_dates(pl.Series([text])).values.item() == datetime.datetime(2020, 3, 14)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2020Q3", datetime.datetime(2020, 7, 1)),
        ("Feb 1969", datetime.datetime(1969, 2, 1)),
        ("14/3/69 1:02:03 pm", datetime.datetime(1969, 3, 14, 13, 2, 3)),
        ("14/3/68", datetime.datetime(2068, 3, 14)),
        ("31/2/2020", None),
    ],
)
def test_partial_dates_times_and_two_digit_years(text, expected):
    assert parse_dates(pl.Series([text])).values.item() == expected
