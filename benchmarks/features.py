"""Text, audio, texture and string features, on small and large generated inputs."""

import warnings

import librosa
import nltk
import numpy as np
from scipy import fft
from sklearn.feature_extraction.text import TfidfVectorizer

import nervura
from benchmarks.harness.output import print_by_ratio
from benchmarks.harness.timing import time_call


def _make_texts(n_texts):
    """Generate sentences of random words, some accented, with Zipf-distributed frequencies."""
    rng = np.random.default_rng(n_texts)
    letters = np.array(list("aeiouaeioubcdfglmnprstvéã"))
    words = np.array(["".join(rng.choice(letters, n)) for n in rng.integers(2, 10, 30_000)])

    def make_sentence():
        return " ".join(words[rng.zipf(1.2, rng.integers(4, 25)) % len(words)]).capitalize()

    return [". ".join(make_sentence() for _ in range(rng.integers(1, 12))) for _ in range(n_texts)]


def _make_text_cases():
    for n_texts in 53, 10_007:
        texts = _make_texts(n_texts)
        nervura_side = nervura.TextEncoder().fit(texts)
        peer = TfidfVectorizer(
            min_df=2, max_features=5000, stop_words="english", sublinear_tf=True
        ).fit(texts)
        for method, documents in (
            ("fit_transform", texts),
            ("transform", texts),
            ("transform", texts[:1]),
        ):
            input_name = f"{len(documents):,} of {n_texts:,} texts"
            calls = (
                (getattr(implementation, method), documents)
                for implementation in (peer, nervura_side)
            )
            yield f"TextEncoder.{method}", input_name, "scikit-learn", *calls


def _compute_librosa_mfcc(samples, rate):
    samples = librosa.resample(samples, orig_sr=rate, target_sr=16_000)
    sizes = {"n_mfcc": 13, "n_fft": 512, "win_length": 400, "hop_length": 160, "n_mels": 26}
    return librosa.feature.mfcc(y=samples, sr=16_000, htk=True, mel_norm=None, **sizes)


def _make_audio_cases():
    for seconds in 0.7, 301:
        for rate, dtype in (16_000, "float32"), (16_000, "float64"), (44_100, "float32"):
            audio = np.random.default_rng(0).normal(size=int(seconds * rate)).astype(dtype), rate
            input_name = f"{seconds} s at {rate:,} Hz, {dtype}"
            yield (
                "MFCC",
                input_name,
                "librosa",
                (_compute_librosa_mfcc, *audio),
                (nervura.MFCC().transform, [audio]),
            )


def _compute_log_gabor(image, wavelengths):
    margin = int(2 * max(wavelengths))
    spectrum = fft.fft2(np.pad(image - image.mean(), margin, "reflect"))
    frequencies = fft.fftfreq(spectrum.shape[1]) + 1j * fft.fftfreq(spectrum.shape[0])[:, None]
    octaves = np.log2(np.abs(frequencies) + 1e-9).astype(np.float32)
    angles = np.angle(frequencies * np.exp(-1j * np.pi * np.arange(6) / 6)[:, None, None])
    angular_filters = np.exp(-((3 * angles.astype(np.float32)) ** 2) / 2)
    radial_filters = (
        np.exp(-(((octaves + np.log2(w).item()) / 0.45) ** 2) / 2) for w in wavelengths
    )
    responses = (
        fft.ifft2(spectrum * radial_filter * angular_filters, workers=-1)
        for radial_filter in radial_filters
    )
    return np.vstack([np.abs(r[:, margin:-margin, margin:-margin]) for r in responses])


def _make_texture_cases():
    for shape, wavelengths in ((67, 91), [3, 4.2]), ((601, 799), [3, 4.2, 6, 8.5, 12, 17, 24]):
        image = np.random.default_rng(0).random(shape, np.float32)
        calls = (
            (_compute_log_gabor, image, wavelengths),
            (nervura.GaborEnergy(wavelengths).transform, image),
        )
        yield "GaborEnergy", f"{shape[0]} x {shape[1]} pixels", "SciPy", *calls


def _classify_with_nltk(parsers, strings):
    def compute_probability(parser, string):
        return max((tree.prob() for tree in parser.parse(list(string))), default=0)

    return [
        np.argmax([compute_probability(parser, string) for parser in parsers]) for string in strings
    ]


def _make_string_cases():
    grammars = {
        p: f"S -> S S [{p}] | 'a' S 'b' [{0.6 - p:.1f}] | 'a' 'b' [0.4]" for p in (0.1, 0.5)
    }
    parsers = [nltk.ViterbiParser(nltk.PCFG.fromstring(text)) for text in grammars.values()]
    nervura_side = nervura.GrammarClassifier(grammars).predict
    for strings in ["aabbab"], ["ab" * (i % 7) + "a" * i + "b" * i for i in range(1, 20)]:
        input_name = f"{len(strings)} of up to {max(map(len, strings))} symbols"
        yield (
            "GrammarClassifier",
            input_name,
            "NLTK",
            (_classify_with_nltk, parsers, strings),
            (nervura_side, strings),
        )


def run_suite():
    warnings.simplefilter("ignore")
    print_by_ratio(
        (name, input_name, peer, time_call(*peer_call), time_call(*nervura_side))
        for make_cases in (
            _make_text_cases,
            _make_audio_cases,
            _make_texture_cases,
            _make_string_cases,
        )
        for name, input_name, peer, peer_call, nervura_side in make_cases()
    )
