"""The phonetic typewriter on CMU ARCTIC: error rates, speed, and memory on an hour of audio."""

import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

import nervura
from benchmarks.harness.output import format_duration, print_header, print_row
from benchmarks.harness.processes import time_command
from benchmarks.harness.workloads import DATA_DIRECTORY
from nervura.applications.speech.evaluation import evaluate_typewriter


def copy_without_labels(audio_paths, directory):
    directory.mkdir()
    for path in audio_paths:
        shutil.copy(path, directory)
        shutil.copy(path.with_suffix(".txt"), directory)


def run_suite():
    audio_paths = sorted((DATA_DIRECTORY / "speech/arctic").glob("*.wav"))
    test_paths = audio_paths[160:]
    samples = np.concatenate([soundfile.read(path, dtype="int16")[0] for path in test_paths])
    print_header("Sentences 1 to 160 train, without .lab files; 161 to 200 test", "Result")
    with tempfile.TemporaryDirectory() as directory:
        corpus, model_path, hour_path = (
            Path(directory, name) for name in ("corpus", "m", "hour.wav")
        )
        copy_without_labels(audio_paths[:160], corpus)
        seconds, peak_bytes = time_command(
            "speech", "train", corpus, "--out", model_path, repeat_count=1
        )
        print_row("Training", f"{format_duration(seconds)}, {peak_bytes / 1e6:,.0f} MB")

        typewriter = nervura.load(model_path)
        typewriter.transcribe(audio_paths[0])
        start_time = time.perf_counter()
        for name, rate in evaluate_typewriter(typewriter, test_paths).items():
            print_row(name, f"{rate:.1%}")
        speed = len(samples) / 16_000 / (time.perf_counter() - start_time)
        print_row("Decoding", f"{speed:.0f} times real time")

        soundfile.write(hour_path, np.resize(samples, 3600 * 16_000), 16_000)
        arguments = "speech", "type", model_path, hour_path, "--out", Path(directory, "path.png")
        seconds, peak_bytes = time_command(*arguments, repeat_count=1)
        print_row("One hour of audio", f"{format_duration(seconds)}, {peak_bytes / 1e6:,.0f} MB")
