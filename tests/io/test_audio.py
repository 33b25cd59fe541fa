import numpy as np
import pytest
import soundfile
from numpy.testing import assert_allclose

from nervura import MFCC, NervuraError
from nervura.applications.speech.frontend import Frontend
from nervura.io.audio import read_audio
from nervura.io.phones import read_phones

TONE = 0.3 * np.sin(np.arange(9600) * 0.2)


@pytest.mark.parametrize("subtype", ["GSM610", "IMA_ADPCM", "ULAW"])
def test_compressed_wav_is_read(tmp_path, subtype):
    soundfile.write(tmp_path / "a.wav", TONE, 8000, subtype)
    samples, sample_rate = read_audio(tmp_path / "a.wav")
    assert sample_rate == 8000
    assert np.corrcoef(samples[: len(TONE)], TONE)[0, 1] > 0.95


def test_flac_of_unknown_length_is_read(tmp_path):
    soundfile.write(path := tmp_path / "a.flac", TONE, 8000)
    content = bytearray(path.read_bytes())
    content[22:26] = bytes(4)  # The total sample count in STREAMINFO; 0 means unknown.
    path.write_bytes(content)
    assert_allclose(read_audio(path)[0], TONE, atol=1e-4)


def test_a_recording_without_samples_is_rejected(tmp_path):
    soundfile.write(tmp_path / "a.wav", [], 8000)
    with pytest.raises(NervuraError, match="has no samples"):
        read_audio(tmp_path / "a.wav")


@pytest.mark.parametrize("sample_rate", [8000, 11_025])
def test_frames_of_a_file_read_in_blocks_equal_those_of_the_whole(tmp_path, sample_rate):
    noise = np.random.default_rng(0).normal(0, 0.1, int(120.4 * sample_rate))
    soundfile.write(path := tmp_path / "a.wav", noise, sample_rate)
    frontend = Frontend(MFCC(8000), np.array([0]), normalize_variance=True)
    assert_allclose(
        frontend.read_frames(path), frontend.compute_frames([read_audio(path)]), atol=1e-3
    )


def test_the_interval_before_a_labels_start_time_is_a_pause(tmp_path):
    (path := tmp_path / "a.lab").write_text("0.5 0.7 s\n0.7 0.9 S\n1.5 2 a\n")
    end_times, labels = read_phones(path)
    assert end_times.tolist() == [0.5, 0.7, 0.9, 1.5, 2]
    assert labels == ["pau", "s", "S", "pau", "a"]
