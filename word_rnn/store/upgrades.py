"""Puts the manifests of earlier formats in today's terms, so that nothing else need ask how old a model is."""

import math
from typing import Any


def upgrade(manifest: dict[str, Any]) -> None:
    record = manifest["record"]
    if manifest["format_version"] == 1:
        _upgrade_from_format_1(manifest, record)
    if "spells_unknown" not in manifest:
        manifest["spells_unknown"] = bool(manifest["sampling"])  # which a bare network, as of --preset classic, lacked
        record["is_fitted"] = "ngram_valid_perplexity" in record["figures"]
        record.pop("fine_tuned", None)
    if manifest["format_version"] == 2 and manifest["tokenizer"] == "classic" and manifest["mixture"]:
        _forget_the_fitting(manifest, record)
    sampling = manifest["sampling"]
    if "is_plain" not in sampling:  # it held the figures of a way of drawing, unless it had none
        sampling["is_plain"] = not sampling.pop("style", None)
        sampling.pop("ends_whole", None)
    sampling.setdefault("keeps_secrets", record["settings"].get("preset") != "classic")


def _forget_the_fitting(manifest: dict[str, Any], record: dict[str, Any]) -> None:
    """It took each unknown word for the vocabulary's last. So its gates do harm, and its figures are false."""
    unfitted = {"bias": [0.0], "hidden": [], "hidden_bias": [], "output": []}
    manifest["mixture"] = dict.fromkeys(manifest["mixture"], unfitted)
    record["is_fitted"] = False
    for name in ("valid_perplexity", "test_perplexity", "ngram_valid_perplexity", "ngram_test_perplexity"):
        record["figures"].pop(name, None)


def _upgrade_from_format_1(manifest: dict[str, Any], record: dict[str, Any]) -> None:
    manifest |= {"reading": {}, "mixture": {}, "sampling": {}}
    record["figures"] = {}
    settings = record["settings"]
    # Every checkpoint held the figures of the best one so far.
    best = record["extensions"].pop("Validate", {}).get("best", {})
    if best.get("valid_cost") == record["valid_cost"]:
        record["figures"] = best | {f"network_{key}": best[key] for key in best if key.endswith("perplexity")}
    settings |= {"mix": "network", "raw": True}
    # It did not say which settings were given. A rate or a decay that its recipe gives is taken as derived.
    record["given"] = {name: value for name, value in settings.items() if name != "schedule"}
    if settings.get("optimizer") == "sgd":
        rate = 1.0
        decay = 0.0
    elif settings.get("optimizer") == "adam":
        rate = round((0.005 if settings["model"] == "rnn" else 0.008) * min(1, 256 / settings["rnn_size"]) ** 0.5, 5)
        steps = record["progress"]["steps_per_epoch"]
        tokens = steps * settings["batch_size"] * settings["seq_length"]
        decay = min(0.02, 0.9 * (tokens / 1e6) ** 0.17 / steps) / max(rate, settings["learning_rate"])
    else:  # converted from the original, which derived nothing
        return
    if settings["learning_rate"] in (rate, rate / 4):
        del record["given"]["learning_rate"]
    if math.isclose(settings["weight_decay"], decay, rel_tol=0.02):
        del record["given"]["weight_decay"]
