"""The probabilistic parser beside NLTK's."""

import re

import nervura
from benchmarks.harness.comparison import Comparison, QualityMetric, run_comparisons
from nervura.syntactic.chromosomes import CLASSIC


def make_grammar_and_string():
    """Return the chromosome grammar with equiprobable alternatives, and a string of it."""
    text = re.sub(r"(?m)(.*) \| (.*)$", r"\1 [0.5] | \2 [0.5]", CLASSIC)
    text = re.sub(r"(?m)([^]\n])$", r"\1 [1.0]", text)
    arm = "b" * 24
    string = f"c{arm}a{arm}d{arm}a{arm}" * 2
    return {"grammar": text, "string": string, "model": nervura.Grammar.from_text(text)}


def is_same_tree(data, tree):
    return str(tree) == str(data["model"].parse(data["string"]))


def run_suite():
    comparison = Comparison(
        "The most probable tree of a chromosome of 200 symbols",
        make_grammar_and_string,
        lambda data, seed: data["model"].parse(data["string"]),
        "NLTK's Viterbi parser",
        "prepare_nltk_viterbi",
        QualityMetric("same tree", is_same_tree),
    )
    run_comparisons([comparison])
