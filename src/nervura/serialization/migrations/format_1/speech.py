"""Format 1 classes of speech recognizers."""

import numpy as np

from nervura.serialization.migrations.format_1.type_migration import ObjectRecord, TypeMigration


def _store_typewriter_constants(
    record: ObjectRecord, arrays: dict[str, np.ndarray]
) -> ObjectRecord:
    """Store the context, the prior's weight and the search settings, once implicit."""
    parameters = dict(record["parameters"])
    priors_key = parameters["log_priors"]["array"]
    arrays[priors_key] = 0.5 * np.log(np.maximum(arrays[priors_key], 1e-300))
    arrays[offsets_key := f"{priors_key}.context_offsets"] = np.arange(-5, 6)
    frontend = {
        "mfcc": parameters.pop("mfcc"),
        "context_offsets": {"array": offsets_key},
        "normalize_variance": False,
    }
    parameters["frontend"] = {
        "object": {"type": "speech.frontend", "parameters": frontend, "attributes": {}}
    }
    for name, acoustic_scale in ("phone_decoder", 0.4), ("word_decoder", 0.2):
        if parameters[name] is not None:
            decoder = parameters[name]["object"]
            settings = {"acoustic_scale": acoustic_scale, "beam": {"float": "inf"}}
            parameters[name] = {
                "object": decoder | {"parameters": decoder["parameters"] | settings}
            }
    return record | {"parameters": parameters}


TYPE_MIGRATIONS = {
    "Typewriter": TypeMigration(
        "speech.typewriter",
        renamed={
            "axes": "projection",
            "priors": "log_priors",
            "phones": "phone_decoder",
            "words": "word_decoder",
        },
        convert=_store_typewriter_constants,
    ),
    "CommandRecogniser": TypeMigration("speech.command_recognizer"),
    "Decoder": TypeMigration(
        "speech.viterbi_decoder",
        renamed={
            "items": "tokens",
            "entries": "entry_tokens",
            "starts": "entry_offsets",
            "phones": "entry_states",
            "pairs": "bigrams",
            "pair_logs": "bigram_log_probabilities",
            "leaving_logs": "backoff_log_weights",
            "entering_logs": "unigram_log_probabilities",
        },
    ),
}
