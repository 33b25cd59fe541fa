"""The applications' figures, each a mean over seeds."""

import numpy as np

import nervura
from benchmarks.harness.output import print_header, print_row
from benchmarks.harness.workloads import DATA_DIRECTORY
from nervura.applications import robot_arm
from nervura.applications.speech.commands import train_command_recognizer
from nervura.datasets.mosaics import compute_pixel_accuracy, make_texture_mosaic
from nervura.demos.public_data import read_stories

SEEDS = range(3)


def evaluate_digits(classifier, seed):
    audio_paths = sorted((DATA_DIRECTORY / "speech/digits").glob("*.wav"))

    def compute_accuracy(is_test):
        train = [path for path in audio_paths if not is_test(*path.stem.split("_")[1:])]
        model = train_command_recognizer(train, [path.name[0] for path in train], classifier, seed)
        return np.mean(
            [model.transcribe(path) == path.name[0] for path in set(audio_paths) - set(train)]
        )

    speakers = {path.stem.split("_")[1] for path in audio_paths}
    unseen = [
        compute_accuracy(lambda speaker, _, held_out=held_out: speaker == held_out)
        for held_out in speakers
    ]
    return {
        "takes 0 to 4": compute_accuracy(lambda _, take: int(take) < 5),
        "unseen speaker": np.mean(unseen),
    }


def evaluate_documents(seed):
    train, test = (
        read_stories(DATA_DIRECTORY / f"documents/r8-{part}-all-terms.txt")
        for part in ("train", "test")
    )
    encoder = nervura.TextEncoder(stop_words=None)
    X, unseen = encoder.fit_transform(train["text"]), encoder.transform(test["text"])
    models = {
        "labelled map": nervura.SOMClassifier((14, 14), label_weight=0.6),
        "GLVQ": nervura.GLVQ(prototypes_per_class=1),
    }
    return {
        name: model.set_params(metric="cosine", random_state=seed)
        .fit(X, train["topic"])
        .score(unseen, test["topic"])
        for name, model in models.items()
    }


def evaluate_textures(distorted, seed):
    image, true_labels = make_texture_mosaic(100 + seed, distorted=distorted)
    return {
        f"pixel accuracy, count {count}": compute_pixel_accuracy(
            nervura.segment(image, count).labels, true_labels
        )
        for count in (3, None)
    }


def evaluate_robot_arm(seed):
    return dict(
        zip(
            ("first", "corrected"),
            robot_arm.measure_position_errors(robot_arm.train_arm_controller(seed=seed), 99),
            strict=True,
        )
    )


def run_suite():
    print_header("Application", "Figures")
    evaluations = {
        **{
            f"Digits, {classifier}": (evaluate_digits, classifier) for classifier in ("glvq", "mlp")
        },
        "R8": (evaluate_documents,),
        "Textures": (evaluate_textures, False),
        "Textures, rotated and rescaled": (evaluate_textures, True),
        "Arm": (evaluate_robot_arm,),
    }
    for name, (evaluate, *arguments) in evaluations.items():
        runs = [
            evaluate(*arguments, seed)
            for seed in (range(10) if evaluate is evaluate_textures else SEEDS)
        ]
        print_row(
            name, "; ".join(f"{key} {np.mean([r[key] for r in runs]):.4g}" for key in runs[0])
        )
