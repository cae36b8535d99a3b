"""Turns what earlier releases stored into today's format as it is read, so nothing else asks how old a model is.

The manifest is turned first, since a save folder ranks its checkpoints without reading their arrays.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from word_rnn.model import Model
from word_rnn.predictors.counts import word_shares
from word_rnn.predictors.gate import UNFITTED

Json = dict[str, Any]


def upgrade_manifest(manifest: Json) -> None:
    """Of format 1, 2 or 3."""
    record = manifest["record"]
    if manifest["format_version"] == 1:
        _add_what_format_1_lacks(manifest, record)
    if "spells_unknown" not in manifest:  # format 3 gained it, and `is_fitted`, after its first models were stored
        manifest["spells_unknown"] = bool(manifest["sampling"])
        record["is_fitted"] = "ngram_valid_perplexity" in record["figures"]
        record.pop("fine_tuned", None)
    if manifest["format_version"] == 2 and manifest["tokenizer"] == "classic" and manifest["mixture"]:
        _forget_the_fitting(manifest, record)

    is_bare = not manifest.pop("spells_unknown")
    sampling = {key: value for key, value in manifest["sampling"].items() if key in ("full_stops", "pairs", "opening")}
    manifest["sampling"] = None if is_bare else sampling
    manifest["keeps_secrets"] = record["settings"].get("preset") != "classic"
    manifest["common_codes"] = []
    manifest["expects_strangers"] = False  # so that its scores stay as they were

    # Fine-tuning inherits --raw from the settings. Format 1 read every text as it stood, but no one had asked for that.
    if manifest["reading"].pop("version", 1) == 1:
        record["settings"].pop("raw", None)
    elif not manifest["reading"]["records"]:
        record["settings"]["raw"] = True


def upgrade_arrays(model: Model) -> Model:
    """Of format 1, 2 or 3.

    A vocabulary with no unknown word gave that word's share of the counts to its last one. Format 2 did so, and a run
    that was resumed took it into format 3. The shares are worked out anew from the pairs, which harms no sound ones.
    """
    if model.vocabulary.is_open or "phrases/keys" not in model.facts:
        return model
    words = len(model.vocabulary)
    keys = model.facts["phrases/keys"]
    pairs = keys[words : keys.searchsorted((words + 1) * words)]
    shares = model.facts["phrases/shares"].copy()
    shares[:words] = word_shares(np.bincount(pairs % words, minlength=words))
    return replace(model, facts=model.facts | {"phrases/shares": shares})


def _forget_the_fitting(manifest: Json, record: Json) -> None:
    """It was done with the counts that `upgrade_arrays` mends. So its gates do harm, and its figures are false."""
    manifest["mixture"] = dict.fromkeys(manifest["mixture"], UNFITTED.to_json())
    record["is_fitted"] = False
    for name in ("valid_perplexity", "test_perplexity", "ngram_valid_perplexity", "ngram_test_perplexity"):
        record["figures"].pop(name, None)


def _add_what_format_1_lacks(manifest: Json, record: Json) -> None:
    manifest |= {"reading": {}, "mixture": {}, "sampling": {}}
    record["figures"] = {}
    # Every checkpoint held the figures of the best one so far.
    best = record["extensions"].pop("Validate", {}).get("best", {})
    if best.get("valid_cost") == record["valid_cost"]:
        record["figures"] = best | {f"network_{key}": best[key] for key in best if key.endswith("perplexity")}
    record["settings"]["mix"] = "network"
    # It did not say which settings were given. All count as given, but for those that are usually derived.
    derived = ("schedule", "learning_rate", "weight_decay")
    record["given"] = {name: value for name, value in record["settings"].items() if name not in derived}
