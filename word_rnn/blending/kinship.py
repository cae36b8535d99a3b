"""Tells whether models began as the same one. Only then does a unit mean the same in each, and an average work."""

from dataclasses import asdict
from typing import Any

import numpy as np

from word_rnn.messages import WordRnnError
from word_rnn.model import Model
from word_rnn.network import layer_names

MIN_LIKENESS = 0.5  # as a correlation: fine-tuning leaves it near 1, and between strangers it is near 0
_CURE = "Fine-tune each from the same model, as with --base english."


def require_one_start(models: dict[str, Model]) -> None:
    """The models are under the names by which the user knows them."""
    (first_name, first), *others = models.items()
    for name, model in others:
        problem = f"{first_name} and {name} did not start from the same model"
        for key, value in _shape(first).items():
            if value != _shape(model)[key]:
                raise WordRnnError(f"{problem}: their {key} is {value} and {_shape(model)[key]}. {_CURE}")
        if likeness(first, model) < MIN_LIKENESS:
            raise WordRnnError(f"{problem}, or have been trained too far from it: their weights are unlike. {_CURE}")


def likeness(first: Model, second: Model) -> float:
    """Two new runs with one seed start with the same layers, but give their words other vectors. So both must agree."""
    shared = [word for word in first.vocabulary.words if word in second.vocabulary.ids]
    if len(shared) < 2:
        return 0.0
    vectors = [model.weights["embedding"][model.vocabulary.encode(shared)] for model in (first, second)]
    kernels = [model.weights[layer_names(0)[1]] for model in (first, second)]
    return min(_correlation(*vectors), _correlation(*kernels))


def _shape(model: Model) -> dict[str, Any]:
    shape = {key: value for key, value in asdict(model.architecture).items() if key not in ("vocab_size", "labels")}
    return shape | {"tokenizer": model.tokenizer.name}


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    first = first - first.mean(0)
    second = second - second.mean(0)
    return float(np.vdot(first, second) / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-30))
