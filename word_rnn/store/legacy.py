"""Reads a save folder of hunkim/word-rnn-tensorflow into our layout. It never writes there."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from word_rnn.architecture import GATES, Architecture, Arrays, layer_names
from word_rnn.errors import DamagedModelError
from word_rnn.store.checkpoint import Checkpoint, Model, Record, reading
from word_rnn.store.legacy_pickles import read_config, read_words
from word_rnn.tensorflow_setup import import_tensorflow
from word_rnn.text.tokenizers import TOKENIZERS
from word_rnn.text.vocabulary import Vocabulary

CONFIG, WORDS, POINTER = "config.pkl", "words_vocab.pkl", "checkpoint"

_PREFIX = re.compile(r"(.*\.ckpt-[0-9]+)(\.index|\.meta|\.data-.*)?")
_CELL_SCOPES = {"lstm": ["basiclstmcell"], "gru": ["grucell/gates", "grucell/candidate"], "rnn": ["basicrnncell"]}
_KEPT_SETTINGS = ("data_dir", "input_encoding", "batch_size", "seq_length", "grad_clip", "learning_rate", "decay_rate")


def is_legacy(path: Path) -> bool:
    """Whether this is such a folder, even an incomplete one, or one checkpoint in it."""
    folder = path.parent if _PREFIX.fullmatch(path.name) else path
    return (folder / CONFIG).exists() or (folder / WORDS).exists() or any(folder.glob("model.ckpt-*"))


def read_legacy(path: Path) -> Checkpoint:
    named = _PREFIX.fullmatch(path.name)
    folder = path.parent if named else path
    config, words = read_config(folder / CONFIG), read_words(folder / WORDS)
    prefix = folder / (named[1] if named else _latest_name(folder / POINTER))
    with reading(folder / CONFIG):
        size, model = int(config["rnn_size"]), config["model"]
        if model not in GATES:
            raise ValueError(f"its model {model!r} is none of {', '.join(GATES)}")
        architecture = Architecture(model, len(words), size, int(config["num_layers"]), size, False, False, False)
    variables = _read_variables(prefix)
    if len(variables.get("rnnlm/embedding", words)) != len(words):
        rows = len(variables["rnnlm/embedding"])
        raise DamagedModelError(f"{folder / WORDS} has {len(words):,} words, but {prefix} was trained with {rows:,}.")
    try:
        weights = _convert(architecture, variables.__getitem__)
        architecture.check(weights)
        if any(f"/cell{architecture.num_layers}/" in name for name in variables):
            raise ValueError("it has more layers")
    except (KeyError, ValueError) as error:
        problem = f"it has no {error}" if isinstance(error, KeyError) else error
        raise DamagedModelError(f"{prefix} does not match {folder / CONFIG}: {problem}.") from error
    if model == "lstm":
        for layer in range(architecture.num_layers):
            weights[layer_names(layer)[2]][size : 2 * size] += 1  # the original adds this to the forget gate as it runs
    number = re.search(r"[0-9]+$", prefix.name)
    step = int(number[0]) + 1 if number else 0  # its files count from 0
    return Checkpoint(
        Model(architecture, TOKENIZERS["classic"], Vocabulary(words), weights),
        Record("original", _settings(config), {"step": step}),
        _adam_state(architecture, variables, step),
    )


def _latest_name(pointer: Path) -> str:
    with reading(pointer):
        found = re.search(rb'(?m)^model_checkpoint_path: *"(.*)"', pointer.read_bytes())
        if not found:
            raise ValueError("it names no model_checkpoint_path")
        return re.split(r"[/\\]", found[1].decode("utf-8", "replace"))[-1]  # the folder may be another machine's


def _read_variables(prefix: Path) -> Arrays:
    """By names in one spelling for all versions of TensorFlow, as `rnnlm/multirnncell/cell0/grucell/gates/kernel`."""
    index, data = Path(f"{prefix}.index"), Path(f"{prefix}.data-00000-of-00001")
    for part in (index, data):
        if not part.exists() and not prefix.is_file():  # before TensorFlow 0.12, a checkpoint was one file
            raise DamagedModelError(f"{part} is missing.")
    import_tensorflow()
    import tensorflow as tf

    part, variables = index, {}
    try:
        reader = tf.train.load_checkpoint(str(prefix))
        names, part = reader.get_variable_to_shape_map(), data
        for name in names:
            plain = name.lower().replace("_", "").replace("/linear/", "/")
            plain = re.sub(r"/(weights|matrix)\b", "/kernel", plain).replace("/biases", "/bias")
            variables[plain] = reader.get_tensor(name)
    except (tf.errors.OpError, ValueError, RuntimeError, IndexError) as error:
        raise DamagedModelError(f"{part} is cut or damaged.") from error
    return variables


def _convert(architecture: Architecture, read: Callable[[str], np.ndarray]) -> Arrays:
    arrays = {
        "embedding": read("rnnlm/embedding"),
        "output_embedding": read("rnnlm/softmaxw").T,
        "output_bias": read("rnnlm/softmaxb"),
    }
    for layer in range(architecture.num_layers):
        scopes = [f"rnnlm/multirnncell/cell{layer}/{scope}" for scope in _CELL_SCOPES[architecture.model]]
        kernel, bias = (
            np.concatenate([read(f"{scope}/{part}") for scope in scopes], -1) for part in ("kernel", "bias")
        )
        if architecture.model == "lstm":
            kernel, bias = _reorder_gates(kernel), _reorder_gates(bias)
        arrays.update(zip(layer_names(layer), [*np.split(kernel, [architecture.rnn_size]), bias], strict=True))
    return {name: np.ascontiguousarray(array) for name, array in arrays.items()}


def _reorder_gates(array: np.ndarray) -> np.ndarray:
    i, g, f, o = np.split(array, 4, -1)
    return np.concatenate([i, f, g, o], -1)


def _adam_state(architecture: Architecture, variables: Arrays, step: int) -> Arrays:
    if "rnnlm/embedding/adam" not in variables:
        return {}
    state = {"updates": np.array(variables.get("batchpointer", step), np.int64)}
    for moment, suffix in (("mean", "adam"), ("square", "adam1")):
        slots = {name.removesuffix(f"/{suffix}"): value for name, value in variables.items() if name.endswith(suffix)}
        state.update({f"{moment}/{name}": value for name, value in _convert(architecture, slots.__getitem__).items()})
    return state


def _settings(config: dict[str, Any]) -> dict[str, Any]:
    kept = {name: config[name] for name in _KEPT_SETTINGS if isinstance(config.get(name), str | int | float)}
    return kept | {"preset": "classic"}
