"""Type tags of speech recognizers."""

from nervura.applications.speech.commands import CommandRecognizer
from nervura.applications.speech.decoding import ViterbiDecoder
from nervura.applications.speech.frontend import Frontend
from nervura.applications.speech.typewriter import Typewriter

TYPES = {
    "speech.frontend": Frontend,
    "speech.typewriter": Typewriter,
    "speech.command_recognizer": CommandRecognizer,
    "speech.viterbi_decoder": ViterbiDecoder,
}
