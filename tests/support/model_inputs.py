"""The inputs that the model file fixtures were trained on and are queried with.

The fixtures of released formats depend on these values, so add to them and change none.
"""

import datetime

import numpy as np
import polars as pl

ROW_INDICES = np.arange(60)
X = np.sin(ROW_INDICES[:, None] * [1.1, 2.3, 3.7]) + (ROW_INDICES % 3)[:, None]
y = ROW_INDICES % 3
X_WITH_NAN = np.where(np.arange(X.size).reshape(X.shape) % 11 == 5, np.nan, X)
STRING_LABELS = np.array(["low", "medium", "high"])[y]
TEXTS = [
    f"{['oil price', 'wheat crop', 'bank rate'][i % 3]} rose again as we saw on day {i}"
    for i in ROW_INDICES
]
PHONE_SEQUENCES = ["pau", "aa", "iy", "pau"], ["pau", "iy", "aa", "pau"]

OUTLIERS = np.array([[9.0, -7.0, 1.0], [-30.0, 0.5, 0.4], [1.1, 0.9, 250.0]])
QUERY_ROWS = np.vstack([X[:9] + 0.05, OUTLIERS])
QUERY_LABELS = y[: len(QUERY_ROWS)]
QUERY_ROWS_WITH_NAN = np.array(
    [[np.nan, 0.3, 0.1], [2.2, np.nan, np.nan], [40.0, 1.0, np.nan], [np.nan] * 3]
)
QUERY_TEXTS = [*TEXTS[:2], "Wheat, WHEAT and a bank", "entirely unfamiliar vocabulary", ""]

TABLE = pl.DataFrame(
    {
        "name": [f"Branch {chr(65 + i % 26)}{'aeo'[i // 26]}n" for i in ROW_INDICES],
        "a": X[:, 0],
        "b": pl.Series(X_WITH_NAN[:, 1], nan_to_null=True),
        "income": (100 * np.exp(2 * X[:, 2])).round(2),  # Skewed enough to be log-scaled.
        "opened": [
            datetime.date(2020, 1, 1) + datetime.timedelta(9 * i) for i in ROW_INDICES.tolist()
        ],
        "active": X[:, 0] > 0.8,
        "insured": np.where(X[:, 1] > 1.2, "yes", "no"),
        "kind": np.array(list("pqr"))[y],
        "region": [
            None if i % 13 == 4 else ["North", "South", "Açores"][i % 5 % 3] for i in range(60)
        ],
        "text": TEXTS,
        "profit": (X @ [3.0, -1.0, 2.0]).round(3),
    }
)
_ALTERED_CELLS = [
    {"name": "Outlying number", "a": 55.0},
    {"name": "Outlying income", "income": 1e9},
    {"name": "Negative income", "income": -40.0},
    {"name": "Unseen levels", "kind": "z", "region": "Madeira"},
    {"name": "Respelled levels", "kind": " Q ", "region": "NORTH", "insured": "Yes"},
    {"name": "Unseen words", "text": "entirely unfamiliar vocabulary"},
    {"name": "Some missing", "a": None, "active": None, "region": None, "opened": None},
    dict.fromkeys(TABLE.columns) | {"name": "Mostly missing", "a": 0.5},
    dict.fromkeys(TABLE.columns) | {"name": "All missing"},
]
QUERY_TABLE = pl.DataFrame(
    [
        *TABLE.head(9).to_dicts(),
        *(row | cells for row, cells in zip(TABLE.to_dicts(), _ALTERED_CELLS, strict=False)),
    ],
    TABLE.schema,
)


def synthesize_phones(phones):
    """Return 8 kHz samples in which each of four phones is a tone of 200 ms."""
    pitches = np.repeat([{"pau": 0, "aa": 300, "iy": 1500}[phone] for phone in phones], 1600)
    return 0.3 * np.sin(np.cumsum(pitches) * np.pi / 4000) + 0.003 * np.sin(np.arange(6400.0) ** 2)


def get_training_data(model):
    """Return the arguments of `fit` that the fixture of `model` was trained with."""
    match type(model).__name__:
        case "Hopfield":
            return (np.sin(np.arange(1.0, 19).reshape(3, 6) ** 2) > 0,)
        case "ART1":
            return X > 1, y
    if hasattr(model, "feature_names_in_"):
        return pl.DataFrame(X_WITH_NAN, list(model.feature_names_in_)), STRING_LABELS
    return X, y
