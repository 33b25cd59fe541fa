import itertools

import numpy as np
import pytest
import soundfile

from nervura import NervuraError, load
from nervura.cli import main

PHONE_FREQUENCIES = {"pau": 0, "aa": 300, "iy": 900, "uw": 1800}
PRONUNCIATIONS = {"ah": ["aa"], "we": ["uw", "iy"], "eau": ["iy", "aa", "uw"]}


def write_recording(path, phones, sample_rate=16_000, channel_count=1, seed=0):
    """Write synthetic speech in which each phone is a tone of 150 ms."""
    frequencies = np.repeat([PHONE_FREQUENCIES[phone] for phone in phones], int(0.15 * sample_rate))
    samples = 0.3 * np.sin(2 * np.pi * np.cumsum(frequencies) / sample_rate) * (frequencies > 0)
    noise_scale = 0.003 * (sample_rate / 16_000) ** 0.5
    samples += np.random.default_rng(seed).normal(0, noise_scale, len(samples))
    soundfile.write(path, np.tile(samples[:, None], channel_count), sample_rate)


def list_phones(words):
    return ["pau", *(phone for word in words for phone in (*PRONUNCIATIONS[word], "pau"))]


@pytest.fixture
def run_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "corpus").mkdir()

    def run_command(command_line):
        with pytest.raises(SystemExit):
            main(command_line.split())
        return "".join(capsys.readouterr())

    return run_command


def test_the_typewriter_transcribes_stereo_audio_at_another_sample_rate(run_command, tmp_path):
    for index, words in enumerate(itertools.permutations(PRONUNCIATIONS)):
        phones = list_phones(words)
        write_recording(f"corpus/{index}.wav", phones, seed=index)
        lines = [f"{0.15 * count:.2f} 125 {phone}" for count, phone in enumerate(phones, 1)]
        (tmp_path / f"corpus/{index}.lab").write_text("\n".join(["#", *lines]))
        (tmp_path / f"corpus/{index}.txt").write_text(" ".join(words))
    (tmp_path / "lexicon").write_text(
        "".join(f"{word} {' '.join(phones).upper()}\n" for word, phones in PRONUNCIATIONS.items())
    )
    assert "4 phones and 3 words" in run_command("speech train corpus --dictionary lexicon")

    write_recording("query.wav", list_phones(["eau", "we", "ah"]), 44_100, 2, seed=99)
    output = run_command("speech type corpus.nervura query.wav")
    assert "Phones: iy aa uw uw iy aa\nText: eau we ah\n" in output
    assert (tmp_path / "query-path.png").exists()
    write_recording("short.wav", ["aa"], 1000)
    assert "Phones:" in run_command("speech type corpus.nervura short.wav")

    (tmp_path / "unrelated").write_text("other zh\n")
    assert "matching --dictionary" in run_command("speech train corpus --dictionary unrelated")
    (tmp_path / "corpus/3.lab").write_text("#\n0.1 125 pau\nlater aa\n")
    assert '3.lab", line 3' in run_command("speech train corpus")


def test_recordings_named_by_word_train_a_command_recognizer(run_command, tmp_path):
    for index, (word, phones) in itertools.product(range(5), PRONUNCIATIONS.items()):
        padded_phones = ["pau"] * index + phones + ["pau"]
        write_recording(f"corpus/{word}_{index}.wav", padded_phones, 8000, seed=index)
    assert " 3 words" in run_command("speech train corpus")
    write_recording("query.flac", ["pau", *PRONUNCIATIONS["we"]], 22_050)
    assert run_command("speech type corpus.nervura query.flac") == "we\n"
    (tmp_path / "invalid.wav").write_text("not audio")
    with pytest.raises(NervuraError, match=r'invalid.wav" cannot be read as'):
        load("corpus.nervura").transcribe("invalid.wav")
    assert "Word error rate: 0.0%" in run_command("speech evaluate corpus.nervura corpus")


@pytest.mark.parametrize("classifier", ["mlp", "glvq"])
def test_transcripts_alone_train_a_typewriter_that_times_its_words(
    run_command, tmp_path, classifier
):
    for index, words in enumerate(itertools.permutations(PRONUNCIATIONS)):
        write_recording(f"corpus/{index}.wav", list_phones(words), seed=index)
        (tmp_path / f"corpus/{index}.txt").write_text(", ".join(words).title() + ".")
    write_recording("corpus/unknown.wav", list_phones(["ah"]))
    (tmp_path / "corpus/unknown.txt").write_text("ah 1984")
    lines = [f"{word} {' '.join(phones)}" for word, phones in PRONUNCIATIONS.items()]
    (tmp_path / "lexicon").write_text("\n".join([*lines, "ooh uw"]))

    output = run_command(f"speech train corpus --dictionary lexicon --classifier {classifier}")
    assert 'Skipped 1 recording with words that have no pronunciation, such as "1984"' in output

    (tmp_path / "test").mkdir()
    write_recording("test/long.wav", list_phones(["we", "eau", "ah"]) * 15, seed=99)
    typewriter = load("corpus.nervura")
    assert typewriter.transcribe("test/long.wav") == " ".join(["we eau ah"] * 15)
    expected_times = np.array([[1, 3], [4, 7], [8, 9]]) + 10 * np.arange(15)[:, None, None]
    word_times = typewriter.recognize("test/long.wav").word_times
    np.testing.assert_allclose(word_times, 0.15 * expected_times.reshape(-1, 2), atol=0.06)

    assert "nothing to compare" in run_command("speech evaluate corpus.nervura test")
    (tmp_path / "test/long.txt").write_text("we eau ah " * 15 + "zebra " * 5)
    output = run_command("speech evaluate corpus.nervura test")
    assert "Word error rate: 10.0%\nOut-of-vocabulary rate: 10.0%" in output


def test_a_transcript_too_long_for_its_recording_is_rejected(run_command, tmp_path):
    write_recording("corpus/a.wav", ["aa"])
    (tmp_path / "corpus/a.txt").write_text("ah " * 20)
    (tmp_path / "lexicon").write_text("ah aa")
    assert "has 20 words, but the recording lasts 0.15 s" in run_command(
        "speech train corpus --dictionary lexicon"
    )
