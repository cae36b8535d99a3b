"""Reads the original's two pickles without running anything that they name."""

import io
import pickle
from pathlib import Path
from typing import Any

import six

from word_rnn.errors import DamagedModelError, WordRnnError
from word_rnn.store.checkpoint import reading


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


def read_config(path: Path) -> dict[str, Any]:
    with reading(path):
        return {name: _text(value) if isinstance(value, bytes) else value for name, value in _load(path).values.items()}


def read_words(path: Path) -> list[str]:
    with reading(path):
        words, _ids = _load(path)
        try:
            return [six.ensure_text(word) for word in words]
        except UnicodeDecodeError:  # Python 2 kept the corpus's bytes, in whatever encoding it had
            return [six.ensure_text(word, "latin-1") for word in words]


def _text(value: bytes) -> str:
    return six.ensure_text(value, errors="replace")


def _load(path: Path) -> Any:
    content = path.read_bytes()
    try:
        return _PlainUnpickler(io.BytesIO(content), encoding="bytes").load()
    except WordRnnError as error:
        raise WordRnnError(f"{path} is refused: {error}.") from None
    except Exception as error:  # a cut pickle can raise nearly anything
        raise DamagedModelError(f"{path} is cut or damaged ({type(error).__name__}).") from error
