"""The encoders follow scikit-learn's conventions."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn import clone, config_context
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks
from support.samples import make_shops

from nervura import MFCC, GaborEnergy, NervuraError, TableEncoder, TextEncoder
from nervura.training.constraints import get_constraints

TEXTS = ["oil and gas prices rose in the north sea", "wheat prices fell in the north of the land"]
INPUTS = {
    TableEncoder: make_shops(),
    TextEncoder: TEXTS,
    MFCC: [(np.sin(np.arange(2000.0)), 8000)],
    GaborEnergy: np.eye(20),
}


def to_array(output):
    return output.toarray() if sparse.issparse(output) else np.asarray(output)


@estimator_checks.parametrize_with_checks([TableEncoder()])
def test_table_encoder_passes_the_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("encoder_class", [TextEncoder, MFCC, GaborEnergy])
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_estimator_cloneable,
        estimator_checks.check_estimator_repr,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_set_params,
        estimator_checks.check_mixin_order,
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_do_not_raise_errors_in_init_or_set_params,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_valid_tag_types,
    ],
)
def test_other_encoders_pass_the_checks_that_need_no_sample_matrix(encoder_class, check):
    check(encoder_class.__name__, encoder_class())


@pytest.mark.parametrize("encoder_class", INPUTS)
def test_clone_pickle_and_fit_transform_give_the_same_output(encoder_class):
    X = INPUTS[encoder_class]
    encoder = encoder_class().fit(X)
    expected = to_array(encoder.transform(X))
    assert_array_equal(to_array(make_pipeline(clone(encoder)).fit(X).transform(X)), expected)
    assert_array_equal(to_array(clone(encoder).fit_transform(X)), expected)
    assert_array_equal(to_array(pickle.loads(pickle.dumps(encoder)).transform(X)), expected)


@pytest.mark.parametrize("encoder_class", INPUTS)
def test_every_parameter_has_a_constraint(encoder_class):
    names = encoder_class().get_params()
    assert set(get_constraints(encoder_class)) == set(names)
    for name in names:
        with pytest.raises(NervuraError, match=f"^{name} must be"):
            encoder_class(**{name: -1}).fit(INPUTS[encoder_class])


@pytest.mark.parametrize(
    "use_encoder",
    [
        lambda: TableEncoder().transform(make_shops()),
        lambda: TableEncoder().dates(make_shops()),
        lambda: TableEncoder().spans,
        lambda: TableEncoder().get_feature_names_out(),
        lambda: TextEncoder().transform(TEXTS),
        lambda: TextEncoder().get_feature_names_out(),
    ],
)
def test_unfitted_encoder_raises_not_fitted_error(use_encoder):
    with pytest.raises(NotFittedError):
        use_encoder()


@pytest.mark.parametrize("encoder_class", INPUTS)
@pytest.mark.parametrize("container", ["pandas", "polars"])
def test_global_transform_output_does_not_change_the_values(encoder_class, container):
    X = INPUTS[encoder_class]
    expected = to_array(encoder_class().fit_transform(X))
    with config_context(transform_output=container):
        assert_array_equal(to_array(encoder_class().fit_transform(X)), expected)


def test_pandas_output_has_the_feature_names_and_the_input_index():
    frame = pd.DataFrame({"x": [1.5, 2, 4, 3], "remark": TEXTS * 2}, index=[7, 5, 3, 1])
    output = TableEncoder().set_output(transform="pandas").fit_transform(frame)
    assert list(output.columns) == ["x", f"remark={TEXTS[0]}", f"remark={TEXTS[1]}"]
    assert list(output.index) == [7, 5, 3, 1]


def test_text_column_is_encoded_under_pandas_output():
    frame = pl.DataFrame({"remark": [f"{text} {i}" for i in range(20) for text in TEXTS]})
    expected = TableEncoder().fit_transform(frame)
    with config_context(transform_output="pandas"):
        output = TableEncoder().fit_transform(frame)
    assert output.columns[0] == "remark=topic 1"
    assert_array_equal(output, expected)


def test_text_encoder_stays_sparse_in_a_pipeline_with_pandas_output():
    pipeline = make_pipeline(TextEncoder()).set_output(transform="pandas")
    assert sparse.issparse(pipeline.fit_transform(TEXTS))
