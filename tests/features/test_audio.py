import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal

from nervura import MFCC
from nervura.errors import NervuraError

SAMPLES = np.random.default_rng(0).normal(size=70_001) * np.sin(np.arange(70_001) / 700)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_coefficients_match_librosa(dtype):
    import librosa

    parameters = {"n_mfcc": 13, "n_fft": 512, "win_length": 400, "hop_length": 160, "n_mels": 26}
    expected = librosa.feature.mfcc(y=SAMPLES, sr=16_000, htk=True, mel_norm=None, **parameters)
    assert_allclose(MFCC().transform([(SAMPLES.astype(dtype), 16_000)])[0], expected.T, atol=1e-3)


@pytest.mark.parametrize("rate", [8000, 44_100, 48_000])
def test_resampling_matches_scipy(rate):
    resampled = signal.resample_poly(SAMPLES, 16_000, rate)
    assert_allclose(*MFCC().transform([(SAMPLES, rate), (resampled, 16_000)]), atol=1e-8)


@pytest.mark.parametrize(
    ("recording", "message"),
    [((np.ones((900, 2)), 8000), "mono"), (([0, np.nan], 8000), "finite"), (([0], 0), "rate")],
)
def test_invalid_recording_raises(recording, message):
    with pytest.raises(NervuraError, match=message):
        MFCC().transform([recording])
