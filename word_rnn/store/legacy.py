"""Reads a save folder of hunkim/word-rnn-tensorflow into our layout. It never writes there."""

import io
import pickle
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import six

from word_rnn.messages import DamagedModelError, WordRnnError
from word_rnn.model import Arrays, Model, check_weights
from word_rnn.network import CELLS, Architecture, layer_names
from word_rnn.startup import import_tensorflow
from word_rnn.store.checkpoint import blaming
from word_rnn.store.record import Checkpoint, Record
from word_rnn.store.times_seen import with_times_seen
from word_rnn.tokens.tokenizers import TOKENIZERS
from word_rnn.tokens.vocabulary import Vocabulary

CONFIG = "config.pkl"
WORDS = "words_vocab.pkl"
POINTER = "checkpoint"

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
    config = _read_config(folder / CONFIG)
    words = _read_words(folder / WORDS)
    prefix = folder / (named[1] if named else _latest_name(folder / POINTER))
    with blaming(folder / CONFIG):
        size = int(config["rnn_size"])
        model = config["model"]
        if model not in CELLS:
            raise ValueError(f"its model {model!r} is none of {', '.join(CELLS)}")
        architecture = Architecture(model, len(words), size, int(config["num_layers"]), size, False, False, False)
    variables = _read_variables(prefix)
    if (rows := len(variables.get("rnnlm/embedding", words))) != len(words):
        raise DamagedModelError(f"{folder / WORDS} has {len(words):,} words, but {prefix} was trained with {rows:,}.")
    try:
        weights = _convert(architecture, variables)
        check_weights(architecture, weights)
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
    settings = {name: config[name] for name in _KEPT_SETTINGS if isinstance(config.get(name), str | int | float)}
    checkpoint = Checkpoint(
        Model(architecture, TOKENIZERS["classic"], Vocabulary(words), weights),
        Record("original", settings | {"preset": "classic"}, {"step": step}, given=settings),
        _adam_state(architecture, variables, step),
    )
    return with_times_seen(checkpoint)


def _latest_name(pointer: Path) -> str:
    with blaming(pointer):
        found = re.search(rb'(?m)^model_checkpoint_path: *"(.*)"', pointer.read_bytes())
        if not found:
            raise ValueError("it names no model_checkpoint_path")
        return re.split(r"[/\\]", found[1].decode("utf-8", "replace"))[-1]  # the folder may be another machine's


def _read_variables(prefix: Path) -> Arrays:
    """By names in one spelling for all versions of TensorFlow, as `rnnlm/multirnncell/cell0/grucell/gates/kernel`."""
    index = Path(f"{prefix}.index")
    data = Path(f"{prefix}.data-00000-of-00001")
    for part in (index, data):
        if not part.exists() and not prefix.is_file():  # before TensorFlow 0.12, a checkpoint was one file
            raise DamagedModelError(f"{part} is missing.")
    import_tensorflow()
    import tensorflow as tf

    variables = {}
    part = index  # the one to blame
    try:
        # From a copy: TensorFlow reads a path as a pattern and then as a name, so it cannot get into `save [old]`.
        with tempfile.TemporaryDirectory() as folder:
            for path in filter(Path.is_file, (prefix, index, data)):
                shutil.copyfile(path, Path(folder, "model" + path.name.removeprefix(prefix.name)))
            reader = tf.train.load_checkpoint(str(Path(folder, "model")))
            names = reader.get_variable_to_shape_map()
            part = data
            for name in names:
                plain = name.lower().replace("_", "").replace("/linear/", "/")
                plain = re.sub(r"/(weights|matrix)\b", "/kernel", plain).replace("/biases", "/bias")
                variables[plain] = reader.get_tensor(name)
    except (tf.errors.OpError, ValueError, RuntimeError, IndexError) as error:
        raise DamagedModelError(f"{part} is cut or damaged.") from error
    return variables


def _convert(architecture: Architecture, variables: Arrays, slot: str = "") -> Arrays:
    """The weights in our layout; or, given the suffix of one of Adam's slots, that moment of each weight."""
    arrays = {
        "embedding": variables[f"rnnlm/embedding{slot}"],
        "output_embedding": variables[f"rnnlm/softmaxw{slot}"].T,
        "output_bias": variables[f"rnnlm/softmaxb{slot}"],
    }
    for layer in range(architecture.num_layers):
        scopes = [f"rnnlm/multirnncell/cell{layer}/{scope}" for scope in _CELL_SCOPES[architecture.model]]
        kernel = np.concatenate([variables[f"{scope}/kernel{slot}"] for scope in scopes], -1)
        bias = np.concatenate([variables[f"{scope}/bias{slot}"] for scope in scopes], -1)
        for name, array in zip(layer_names(layer), [*np.split(kernel, [architecture.rnn_size]), bias], strict=True):
            if architecture.model == "lstm":  # the original has its gates in another order
                i, g, f, o = np.split(array, 4, -1)
                array = np.concatenate([i, f, g, o], -1)
            arrays[name] = array
    return {name: np.ascontiguousarray(array) for name, array in arrays.items()}


def _adam_state(architecture: Architecture, variables: Arrays, step: int) -> Arrays:
    if "rnnlm/embedding/adam" not in variables:
        return {}
    state = {"updates": np.array(variables.get("batchpointer", step), np.int64)}
    for moment, slot in (("mean", "/adam"), ("square", "/adam1")):
        state |= {f"{moment}/{name}": value for name, value in _convert(architecture, variables, slot).items()}
    return state


class _Namespace:
    """Stands in for argparse.Namespace, whose attribute names are bytes in a pickle from Python 2."""

    def __setstate__(self, state: dict[Any, Any]) -> None:
        self.values = {six.ensure_text(name): value for name, value in state.items()}


# The Python unpickler, because the C one allocates whatever sizes a damaged file claims.
class _PlainUnpickler(pickle._Unpickler):
    dispatch = {code: load for code, load in pickle._Unpickler.dispatch.items() if code != pickle.BYTEARRAY8[0]}

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("argparse", "Namespace"):
            return type("Namespace", (_Namespace,), {})  # a throwaway, since a pickle can set a class's attributes
        if module in ("copy_reg", "copyreg") and name == "_reconstructor":  # protocols 0 and 1 build objects with it
            return lambda *_: _Namespace()
        if module in ("__builtin__", "builtins") and name == "object":
            return None
        raise WordRnnError(f"it asks for {module}.{name}, which the original's files never hold")


def _read_config(path: Path) -> dict[str, Any]:
    with blaming(path):
        values = _unpickle(path).values.items()
        return {name: value.decode(errors="replace") if isinstance(value, bytes) else value for name, value in values}


def _read_words(path: Path) -> list[str]:
    with blaming(path):
        words, _ids = _unpickle(path)
        try:
            return [six.ensure_text(word) for word in words]
        except UnicodeDecodeError:  # Python 2 kept the corpus's bytes, in whatever encoding it had
            return [six.ensure_text(word, "latin-1") for word in words]


def _unpickle(path: Path) -> Any:
    """Runs nothing that the file names."""
    content = path.read_bytes()
    try:
        return _PlainUnpickler(io.BytesIO(content), encoding="bytes").load()
    except WordRnnError as error:
        raise WordRnnError(f"{path} is refused: {error}.") from None
    except Exception as error:  # a cut pickle can raise nearly anything
        raise DamagedModelError(f"{path} is cut or damaged ({type(error).__name__}).") from error
