"""Classification of strings with one grammar per class."""

import functools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats
from nervura.kernels.threads import map_parallel
from nervura.syntactic.grammar import Grammar
from nervura.syntactic.tokenization import String
from nervura.training.constraints import (
    N_JOBS,
    Boolean,
    Constraints,
    InstanceOf,
    Options,
    check_parameter,
    validate_parameters,
)

# A Grammar caches its parsers, so reusing the instance avoids rebuilding them on each call.
_parse_grammar_cached = functools.lru_cache(64)(Grammar.from_text)


@dataclass(eq=False, repr=False)
class GrammarClassifier(ClassifierMixin, BaseEstimator):
    """Classifier of strings by their probability under, or edit distance to, each class's grammar.

    `predict` works without `fit`, which estimates the class priors and the rule probabilities.

    Parameters
    ----------
    grammars : dict
        Maps each class label to a `Grammar`, or to its text in NLTK's notation.
    by : {"likelihood", "distance"}, default="likelihood"
        The decision rule. A string that no grammar accepts is always classified by distance.
    closed : bool, default=False
        Whether strings are cyclic, as closed contours are. If so, every rotation is evaluated.
    n_jobs : int or None, default=-1
        Number of threads. -1 uses all cores.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted keys of `grammars`.
    grammars_ : list of Grammar
        The grammar of each class, with the rule probabilities that `fit` estimated.
    priors_ : ndarray of shape (n_classes,)
        The class frequencies in `fit`, with add-one smoothing.

    References
    ----------
    K. S. Fu, "Syntactic Pattern Recognition and Applications", Prentice-Hall, 1982.

    Examples
    --------
    >>> grammars = {"even": "S -> 'a' 'a' S |", "odd": "S -> 'a' 'a' S | 'a'"}
    >>> GrammarClassifier(grammars).predict(["aaaa", "aaa"]).tolist()
    ['even', 'odd']
    """

    grammars: Mapping[Any, Grammar | str]
    _: KW_ONLY
    by: str = "likelihood"
    closed: bool = False
    n_jobs: int | None = -1

    _constraints: ClassVar[Constraints] = {
        "grammars": InstanceOf(Mapping),
        "by": Options("likelihood", "distance"),
        "closed": Boolean(),
        "n_jobs": N_JOBS,
    }

    @property
    def classes_(self) -> Any:
        """The sorted class labels."""
        return np.array(sorted(self.grammars))

    def fit(self, X: Iterable[String], y: Any) -> Self:
        """Estimate the class priors and the rule probabilities.

        A string that its class's grammar rejects is replaced by its minimum-distance correction.

        Parameters
        ----------
        X : iterable of str or of sequence of str
            Training strings.
        y : array-like of shape (n_strings,)
            Class labels. Each must be a key of `grammars`.

        Returns
        -------
        GrammarClassifier
            The fitted estimator.
        """
        strings, labels = _validate_strings(X), np.asarray(y)
        self.__dict__.pop("grammars_", None)
        grammars, classes = self._get_grammars(), self.classes_
        if labels.shape != (len(strings),):
            raise NervuraError(
                f"y has shape {labels.shape}; expected ({len(strings)},), one label per string."
            )
        if unknown_labels := labels[~np.isin(labels, classes)].tolist():
            raise NervuraError(
                f"y has the label {unknown_labels[0]!r}, which has no grammar. Add it to grammars, "
                f"or use only {classes.tolist()}."
            )
        fitted_grammars = []
        for label, grammar in zip(classes, grammars, strict=True):
            corrected = [
                self._correct_string(grammar, strings[i]) for i in np.flatnonzero(labels == label)
            ]
            fitted_grammars.append(
                grammar.learn(corrected, n_jobs=self.n_jobs) if corrected else grammar
            )
        self.grammars_ = fitted_grammars
        class_counts = (labels[:, None] == classes).sum(axis=0)
        self.priors_ = (class_counts + 1) / (len(labels) + len(classes))
        return self

    def distances(self, X: Iterable[String]) -> Floats:
        """Compute the edit distance from each string to each class's language.

        Parameters
        ----------
        X : iterable of str or of sequence of str
            Input strings.

        Returns
        -------
        ndarray of shape (n_strings, n_classes)
            The distances, in the order of `classes_`.
        """
        return self._evaluate_grammars(Grammar.distance, _validate_strings(X))

    def log_likelihoods(self, X: Iterable[String]) -> Floats:
        """Compute the log-probability of each string under each class's grammar.

        Parameters
        ----------
        X : iterable of str or of sequence of str
            Input strings.

        Returns
        -------
        ndarray of shape (n_strings, n_classes)
            The natural logarithms, in the order of `classes_`; `-inf` for a rejected string.
        """
        return self._evaluate_grammars(Grammar.log_probability, _validate_strings(X))

    def predict(self, X: Iterable[String]) -> Any:
        """Predict the class of each string.

        Parameters
        ----------
        X : iterable of str or of sequence of str
            Input strings.

        Returns
        -------
        ndarray of shape (n_strings,)
            The class labels. Ties go to the first class in `classes_`.
        """
        strings = _validate_strings(X)
        if self.by == "likelihood":
            scores = self.log_likelihoods(strings) + np.log(getattr(self, "priors_", 1))
            rejected = np.flatnonzero((scores == -np.inf).all(axis=1))
            scores[rejected] = -self.distances([strings[i] for i in rejected])
        else:
            scores = -self.distances(strings)
        return self.classes_[scores.argmax(axis=1)]

    def _get_grammars(self) -> list[Grammar]:
        """Return the fitted grammars, or else the given ones, in the order of `classes_`."""
        validate_parameters(self)
        if not self.grammars:
            raise NervuraError("grammars is empty. Pass a dict with one grammar per class.")
        try:
            labels = sorted(self.grammars)
        except TypeError as error:
            raise NervuraError(f"The labels in grammars must be sortable: {error}.") from None
        grammars = getattr(self, "grammars_", [self.grammars[label] for label in labels])
        for grammar in grammars:
            check_parameter("Each value of grammars", grammar, InstanceOf(Grammar, str))
        return [
            _parse_grammar_cached(grammar) if isinstance(grammar, str) else grammar
            for grammar in grammars
        ]

    def _correct_string(self, grammar: Grammar, string: String) -> Any:
        tokens = grammar._tokenizer.split_string(string)
        offset = grammar._correcting_parser.find_best_rotation(tokens) if self.closed else 0
        return grammar.correct(tokens[offset:] + tokens[:offset]).string

    def _evaluate_grammars(self, method: Callable[..., float], strings: list[String]) -> Floats:
        """Return `method(grammar, string)` as an array of shape `(n_strings, n_classes)`."""
        grammars = self._get_grammars()
        rows = map_parallel(
            lambda string: [method(grammar, string, closed=self.closed) for grammar in grammars],
            strings,
            self.n_jobs,
        )
        return np.reshape(rows, (len(strings), len(grammars)))

    def __sklearn_is_fitted__(self) -> bool:
        return True


def _validate_strings(X: Iterable[String]) -> list[String]:
    if isinstance(X, str):
        raise NervuraError(f"X must be a list of strings, but is the str {X[:20]!r}. Pass [X].")
    return list(X)
