"""Type tags of grammars."""

from nervura.syntactic.classifier import GrammarClassifier
from nervura.syntactic.grammar import Grammar

TYPES = {
    "syntactic.grammar": Grammar,
    "syntactic.grammar_classifier": GrammarClassifier,
}
