import re

import numpy as np
import pytest
from support.estimators import ESTIMATORS, TRAINABLE_ESTIMATORS, make_training_data

from nervura import GrammarClassifier, NervuraError
from nervura.training.constraints import (
    ArrayLike,
    Boolean,
    InstanceOf,
    Integer,
    Options,
    Real,
    check_parameter,
    get_constraints,
)

REQUIRED_PARAMETERS = {GrammarClassifier: {"grammars": {"a": "S -> 'a'"}}}


@pytest.mark.parametrize(
    ("constraint", "valid_values", "invalid_values"),
    [
        (Integer(1, 5), [1, 5, np.uint8(3)], [0, 6, 2.0, True, "2", None, np.array([2])]),
        (Real(0), [0, np.float32(0.5), 10**20], [-1e-9, np.nan, np.inf, 10**400, 1j, False, None]),
        (Real(1e-300, 1), [1e-300, np.float16(1)], [np.float32(0), np.float32("inf")]),
        (Options("a", "b"), ["a", np.str_("b")], ["c", ["a"], np.array(["a"]), None]),
        (Boolean(), [True, np.False_, 0, 1], [2, "False", 1.0, None]),
        (ArrayLike(), [[1], (1, 2), range(2), np.eye(2)], [1, np.float64(1), "ab", {}, None]),
        (InstanceOf(dict), [{}], [[], None]),
        (Options("auto") | Real(0, 1) | None, ["auto", 0.5, None], ["none", 2]),
    ],
    ids=str,
)  # fmt: skip
def test_constraint_accepts_only_valid_values(constraint, valid_values, invalid_values):
    assert [value for value in valid_values if not constraint.accepts(value)] == []
    assert [value for value in invalid_values if constraint.accepts(value)] == []


def test_error_names_the_parameter_the_valid_values_and_the_value():
    message = "init must be one of 'a', 'b' or an integer from 1 to 1000000 or None, not 'c'."
    with pytest.raises(NervuraError, match=re.escape(message)):
        check_parameter("init", "c", Options("a", "b") | Integer(1, 10**6) | None)


@pytest.mark.parametrize("estimator_class", ESTIMATORS)
def test_constraints_cover_exactly_the_parameters(estimator_class):
    assert sorted(get_constraints(estimator_class)) == estimator_class._get_param_names()


@pytest.mark.parametrize("estimator_class", ESTIMATORS)
def test_fit_rejects_an_invalid_value_of_every_parameter(estimator_class):
    X, y = make_training_data(estimator_class)
    required = REQUIRED_PARAMETERS.get(estimator_class, {})
    for name, constraint in get_constraints(estimator_class).items():
        for value in [object()] if constraint.accepts(None) else [object(), None]:
            with pytest.raises(NervuraError, match=rf"^{name} must be"):
                estimator_class(**required | {name: value}).fit(X, y)


@pytest.mark.parametrize("estimator_class", TRAINABLE_ESTIMATORS)
def test_invalid_parameter_does_not_discard_the_fitted_model(estimator_class):
    X, y = make_training_data(estimator_class)
    model = estimator_class(random_state=0)
    next(model.fit_steps(X, y, every=1))
    with pytest.raises(NervuraError, match="n_jobs"):
        model.set_params(n_jobs=0).fit(X, y)
    assert model.n_iter_ == 1
