"""Encoders for one numeric, categorical or text column.

A numeric or categorical column's features have a total variance of 1, and a text's unit length.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from nervura.checks import require_array, require_instance
from nervura.data.validation import MAX_MAGNITUDE
from nervura.diagnostics import DiagnosticCode
from nervura.errors import NervuraError
from nervura.features.answer_scales import find_answer_scale, normalize_answer
from nervura.features.durations import convert_to_seconds
from nervura.features.levels import NO_WORDS, normalize_text, strip_final_periods
from nervura.features.moments import summarize_numbers
from nervura.features.text import TextEncoder
from nervura.kernels.arrays import Bools, Floats, Ints, Rows
from nervura.kernels.missing_values import scan_values
from nervura.training.constraints import Integer, Real, check_parameter

POOLED_LABEL = "(other)"
MAX_LEVELS = 30
"""This many of a category's most frequent levels get a feature each. The others share one."""
MAX_TOPICS = 200
_MAX_TRAINING_TEXTS = 50_000

NOT_A_NUMBER = DiagnosticCode(
    "not-a-number",
    "Column {column} must be numeric, but has text ({location}). Correct the cell or empty it.",
)
NUMBER_TOO_LARGE = DiagnosticCode(
    "number-too-large",
    "Column {column} has a number that is too large to encode ({location}). "
    "Empty the cell, or pass {@missing=cell}.",
)


def to_float_array(column: pl.Series) -> Floats:
    """Convert `column` to float64 with NaN for null. Raise for text and for huge magnitudes."""
    numbers = convert_to_seconds(column) if column.dtype == pl.Duration else column
    numbers = numbers if numbers.dtype.is_float() else numbers.cast(pl.Float64, strict=False)
    if numbers.null_count() > column.null_count():
        index = (numbers.is_null() & column.is_not_null()).arg_true()[0]
        raise NervuraError(NOT_A_NUMBER(column=column.name, row=index + 1, cell=column[index]))
    values: Floats = numbers.to_numpy().astype(np.float64, copy=False)
    if scan_values(values)[0] > MAX_MAGNITUDE:
        index = int(np.argmax(np.abs(values) > MAX_MAGNITUDE))
        cell = repr(float(values[index]))
        raise NervuraError(NUMBER_TOO_LARGE(column=column.name, row=index + 1, cell=cell))
    return values


@dataclass(frozen=True)
class NumberColumn:
    """Encodes a number, a duration or an ordinal's rank as a z-score."""

    name: str
    mean: float
    standard_deviation: float
    linear_width: float  # If positive, values are first mapped to `asinh(x / linear_width)`.
    levels: tuple[str, ...] = ()  # An ordinal's levels, whose values are 1, 2 and so on.

    feature_count = 1

    @classmethod
    def from_column(
        cls, column: pl.Series, linear_width: float = 0.0, levels: tuple[str, ...] = ()
    ) -> Self:
        """Compute the mean and standard deviation of `column` on the given scale."""
        unscaled = cls(column.name, 0.0, 1.0, linear_width, levels)
        summary = summarize_numbers(unscaled.encode(column)[:, 0])
        if not summary.value_count:
            return unscaled
        deviation = summary.standard_deviation or 1.0
        return replace(unscaled, mean=summary.mean, standard_deviation=deviation)

    def to_numbers(self, column: pl.Series) -> Floats:
        """Return the untransformed values, with NaN for a missing value or an unknown level."""
        if not self.levels:
            return to_float_array(column)
        keys = normalize_text(column)
        ranks = self._rank_keys(keys.drop_nulls().unique())
        return keys.replace_strict(ranks, default=None, return_dtype=pl.Float64).to_numpy()

    def mask_unseen_levels(self, column: pl.Series) -> Bools:
        """Return whether each cell is neither a level of this ordinal nor a missing value."""
        keys = normalize_text(column)
        known_keys = list(self._rank_keys(keys.drop_nulls().unique()))
        return (~keys.is_in(known_keys)).fill_null(False).to_numpy()

    def _rank_keys(self, keys: pl.Series) -> dict[str, int | None]:
        """Return the rank of each level, and of any synonym in `keys`. A non-answer has None."""
        level_keys = normalize_text(pl.Series(self.levels))
        ranks: dict[str, int | None] = {key: rank for rank, key in enumerate(level_keys, start=1)}
        if (other_keys := set(keys) - ranks.keys()) and find_answer_scale(self.levels):
            answers = {"": None} | {normalize_answer(key): rank for key, rank in ranks.items()}
            for key in other_keys:
                if (answer := normalize_answer(key)) in answers:
                    ranks[key] = answers[answer]
        return ranks

    def encode(self, column: pl.Series) -> Floats:
        """Return the z-scores of `column`, of shape `(n_rows, 1)`."""
        return self.scale_values(self.to_numbers(column))[:, None]

    def scale_values(self, values: Floats) -> Floats:
        """Convert `values` from the column's units to z-scores."""
        values = np.arcsinh(values / self.linear_width) if self.linear_width else values
        return (values - self.mean) / self.standard_deviation

    def unscale_values(self, z_scores: Floats) -> Floats:
        """Convert `z_scores` to the column's units."""
        values = z_scores * self.standard_deviation + self.mean
        return np.sinh(values) * self.linear_width if self.linear_width else values

    def get_feature_names(self) -> list[str]:
        """Return the column's name."""
        return [self.name]

    def check_state(self) -> None:
        """Raise if a loaded field is out of range."""
        check_parameter("mean", self.mean, Real(-1e300, 1e300))
        check_parameter("standard_deviation", self.standard_deviation, Real(5e-324, 1e300))
        check_parameter("linear_width", self.linear_width, Real(0, 1e300))
        for level in self.levels:
            require_instance("An item of levels", level, str)


@dataclass(frozen=True)
class CategoryColumn:
    """Encodes a categorical column as centred one-hot features with a total variance of 1."""

    name: str
    keys: list[str]  # All training levels after `normalize_text`, by descending frequency.
    labels: list[str]  # Each feature's level, in its most frequent spelling.
    frequencies: Floats  # The fraction of the training rows that each feature represents.
    is_tick_box: bool = False  # Then a blank cell is the level "no", and a filled one is "yes".
    pools_unknown_levels: bool = False  # Then a level outside `keys` belongs to the last label.

    @classmethod
    def from_levels(cls, name: str, levels: pl.DataFrame, min_level_count: int = 1) -> Self:
        """Build from `count_levels`. A level of under `min_level_count` rows is not stored."""
        total_count = int(levels["count"].sum())
        stored = levels.filter(pl.col("count") >= min_level_count)
        labels, counts = stored["label"].to_list(), stored["count"].to_list()
        has_rare_levels = len(stored) < len(levels)
        if has_rare_levels or len(labels) > MAX_LEVELS + 1:
            labels = [*labels[:MAX_LEVELS], POOLED_LABEL]
            counts = [*counts[:MAX_LEVELS], total_count - sum(counts[:MAX_LEVELS])]
        frequencies = np.array(counts) / max(1, total_count)
        return cls(name, stored["key"].to_list(), labels, frequencies, False, has_rare_levels)

    @classmethod
    def from_tick_fraction(cls, name: str, tick_fraction: float) -> Self:
        """Build the encoder of a tick box, of which `tick_fraction` of the cells are ticked."""
        frequencies = np.array([tick_fraction, 1 - tick_fraction])
        return cls(name, ["yes", "no"], ["yes", "no"], frequencies, is_tick_box=True)

    @property
    def feature_count(self) -> int:
        """The number of features."""
        return len(self.labels)

    def to_keys(self, column: pl.Series) -> pl.Series:
        """Return each cell as it would appear in `keys`, or null if it is missing."""
        keys = normalize_text(column)
        if not self.is_tick_box:
            return strip_final_periods(keys, pl.Series(self.keys, dtype=pl.String))
        return pl.Series(column.name, self.keys).gather(
            keys.is_in(NO_WORDS).fill_null(True).cast(pl.UInt32)
        )

    def mask_unseen_levels(self, column: pl.Series) -> Bools:
        """Return whether each cell is neither a training level nor a missing value."""
        return np.asarray(self.find_level_indices(column) == self.feature_count)

    def find_level_indices(self, column: pl.Series) -> Ints:
        """Return each row's index in `labels`, -1 if it is missing, or `len(labels)` if unseen."""
        keys = self.to_keys(column)
        unknown_index = self.feature_count - self.pools_unknown_levels
        key_indices = np.minimum(np.arange(len(self.keys)), self.feature_count - 1)
        indices = keys.replace_strict(
            self.keys, key_indices, default=unknown_index, return_dtype=pl.Int64
        )
        return np.where(keys.is_null().to_numpy(), -1, indices.to_numpy())

    def encode(self, column: pl.Series) -> Floats:
        """Return one feature per label. An unseen level is encoded as matching none of them."""
        one_hot = np.eye(self.feature_count + 2, self.feature_count)
        encodings = (one_hot - self.frequencies) / (self._compute_deviation() or 1.0)
        encodings[-1] = np.nan
        return np.asarray(encodings[self.find_level_indices(column)])

    def decode_levels(self, features: Floats) -> Ints:
        """Return the index in `labels` of the most probable level for each row of `features`."""
        return np.asarray(self.decode_fractions(features).argmax(axis=1))

    def decode_fractions(self, features: Floats) -> Floats:
        """Return each level's fraction of the rows whose mean is `features`."""
        return features * self._compute_deviation() + self.frequencies

    def get_feature_names(self) -> list[str]:
        """Return `column=level` for each feature."""
        return [f"{self.name}={label}" for label in self.labels]

    def check_state(self) -> None:
        """Raise if the loaded fields are inconsistent."""
        for level in (*self.keys, *self.labels):
            require_instance("An item of keys or labels", level, str)
        require_instance("pools_unknown_levels", self.pools_unknown_levels, bool)
        if self.is_tick_box and self.keys != ["yes", "no"]:
            raise NervuraError(f'keys must be "yes" and "no" in the tick box "{self.name}".')
        max_label_count = min(MAX_LEVELS + 1, len(self.keys) + self.pools_unknown_levels)
        check_parameter("len(labels)", len(self.labels), Integer(1, max_label_count))
        require_array("frequencies", self.frequencies, (self.feature_count,))
        if len({key.lower() for key in self.keys}) < len(self.keys):
            raise NervuraError(f'keys has a duplicate level in column "{self.name}".')

    def _compute_deviation(self) -> float:
        """Return the square root of the total variance of the one-hot features."""
        return float(np.sqrt(1 - self.frequencies @ self.frequencies))


@dataclass(frozen=True)
class TextColumn:
    """Encodes a text column as unit vectors by latent semantic analysis of its tf-idf matrix."""

    name: str
    encoder: TextEncoder
    topics: Floats  # The right singular vectors, of shape (n_terms, n_topics).

    @classmethod
    def from_column(cls, column: pl.Series, min_text_count: int = 1) -> Self:
        """Fit on evenly spaced rows. A term in under `min_text_count` of them is not stored."""
        step = 1 + len(column) // _MAX_TRAINING_TEXTS
        encoder = TextEncoder()
        texts = column.cast(pl.String).drop_nulls().gather_every(step).to_list()
        tfidf = encoder.fit_transform(texts)
        if not (is_stored := np.bincount(tfidf.indices) >= min_text_count).all():
            if not is_stored.any():
                raise NervuraError(f'No word of "{column.name}" is in {min_text_count} texts.')
            encoder.terms_ = np.array(encoder.terms_, object)[is_stored].tolist()
            encoder.idf_ = encoder.idf_[is_stored]
            tfidf = encoder.transform(texts)
        topic_count = min(MAX_TOPICS, tfidf.shape[1], max(2, tfidf.shape[0] // 4))
        topics = randomized_svd(tfidf, topic_count, n_iter=3, random_state=0)[2]
        return cls(column.name, encoder, np.ascontiguousarray(topics.T, np.float32))

    @property
    def feature_count(self) -> int:
        """The number of features."""
        return int(self.topics.shape[1])

    def compute_tfidf(self, column: pl.Series) -> Rows:
        """Return the sparse tf-idf matrix of `column`."""
        return self.encoder.transform(column.cast(pl.String).fill_null("").to_list())

    def encode(self, column: pl.Series) -> Floats:
        """Return one feature per topic, with NaN for a text that has no term in the vocabulary."""
        features = normalize(self.compute_tfidf(column) @ self.topics)
        return np.where(features.any(axis=1, keepdims=True), features, np.nan)

    def get_feature_names(self) -> list[str]:
        """Return `column=topic N` for each feature."""
        return [f"{self.name}=topic {index + 1}" for index in range(self.feature_count)]

    def check_state(self) -> None:
        """Raise if the loaded `topics` do not match the vocabulary."""
        require_instance("encoder", self.encoder, TextEncoder)
        require_array("topics", self.topics, (len(self.encoder.terms_), None))


type ColumnEncoder = NumberColumn | CategoryColumn | TextColumn
