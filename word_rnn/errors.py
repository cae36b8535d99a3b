"""The errors that a user can cause and cure. The commands print them without a traceback."""

import importlib
from types import ModuleType


class WordRnnError(Exception):
    """Bad input, a bad setting or a damaged file. The message names the cause and the cure."""


class DamagedModelError(WordRnnError):
    """Part of a stored model is missing, cut or altered."""


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise WordRnnError(
            f'This needs {module}. Run: pip install {module} (or, in a checkout: pip install ".[{extra}]")'
        ) from error
