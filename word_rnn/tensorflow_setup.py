"""Imports TensorFlow quietly and with the settings that it only reads at import."""

import gc
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from word_rnn.errors import WordRnnError


def import_tensorflow() -> None:
    """Call this before importing a module that imports TensorFlow. The user's own environment settings win."""
    if "tensorflow" in sys.modules:
        return
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    if (platform.system(), platform.machine()) == ("Linux", "x86_64"):
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # TensorFlow leaves it off on older CPUs, which gain too
    if "vector_width" not in (flags := os.environ.get("XLA_FLAGS", "")):
        os.environ["XLA_FLAGS"] = f"{flags} --xla_cpu_prefer_vector_width=512".strip()
    try:
        with _without_native_logs(), collection_paused():
            import tensorflow as tf

            gc.freeze()  # they live as long as the process, so later collections can skip them too
    except ImportError as error:
        raise WordRnnError(
            f"This needs TensorFlow, which did not load ({error}). Run: pip install tensorflow"
        ) from error
    tf.get_logger().setLevel("ERROR")


@contextmanager
def collection_paused() -> Iterator[None]:
    """Importing and tracing make millions of objects and little garbage; looking for it takes a second."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def _without_native_logs() -> Iterator[None]:
    """Some start-up lines are written before the log level is read."""
    if os.environ["TF_CPP_MIN_LOG_LEVEL"] != "3":
        yield
        return
    sys.stderr.flush()
    stderr = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
