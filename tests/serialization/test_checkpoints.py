import dask.array as da
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from support.samples import make_blobs

from nervura import LBG, SOM, MLPClassifier, NervuraError, fit_with_checkpoints, load
from nervura.serialization import checkpoints

X, y = make_blobs(900)


def interrupt_fit(model, rows, path, monkeypatch):
    """Raise KeyboardInterrupt in a checkpointed fit, after its second checkpoint."""
    save, saved_paths = checkpoints.save, []

    def save_and_interrupt(model, path):
        save(model, path)
        saved_paths.append(path)
        if len(saved_paths) == 2:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(checkpoints, "save", save_and_interrupt)
        with pytest.raises(KeyboardInterrupt):
            fit_with_checkpoints(clone(model), rows, y, path=path, seconds=0)
    assert load(path).stop_reason_ == "interrupted"


@pytest.mark.parametrize(
    ("model", "rows"),
    [
        (SOM((4, 4), random_state=0), X),
        (SOM((4, 4), random_state=0), da.from_array(X, chunks=200)),
        (LBG(30, random_state=0), X),
        (MLPClassifier(n_epochs=6, random_state=0), X),
    ],
)
def test_an_interrupted_fit_resumes_to_the_same_result(model, rows, tmp_path, monkeypatch):
    path = tmp_path / "checkpoint"
    interrupt_fit(model, rows, path, monkeypatch)
    resumed = fit_with_checkpoints(clone(model), rows, y, path=path)
    expected = clone(model).fit(rows, y)
    assert resumed.history_ == expected.history_
    assert_array_equal(load(path).predict(X), expected.predict(X))
    with pytest.raises(NervuraError, match="finished model"):
        fit_with_checkpoints(clone(model), rows, y, path=path)


def test_a_resumed_model_keeps_its_runtime_parameters(tmp_path, monkeypatch):
    interrupt_fit(SOM((4, 4), n_jobs=2), X, tmp_path / "checkpoint", monkeypatch)
    resumed = fit_with_checkpoints(SOM((4, 4), n_jobs=1), X, y, path=tmp_path / "checkpoint")
    assert resumed.n_jobs == 1


@pytest.mark.parametrize(
    ("model", "rows", "message"),
    [
        (SOM((5, 5)), X, "other parameters: shape"),
        (SOM((4, 4)), X[::-1], "other training data"),
        (LBG(), X, "a SOM, not a LBG"),
    ],
)
def test_the_checkpoint_of_another_fit_is_rejected(tmp_path, monkeypatch, model, rows, message):
    interrupt_fit(SOM((4, 4)), X, tmp_path / "checkpoint", monkeypatch)
    with pytest.raises(NervuraError, match=message):
        fit_with_checkpoints(model, rows, y, path=tmp_path / "checkpoint")
