"""Imports TensorFlow: quietly, quickly, and with a clear error where it cannot run."""

import gc
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found, unused-ignore]

from word_rnn.messages import WordRnnError

TRAINING_PACKAGES = ("tensorflow", "tensorboard", "matplotlib", "rich")  # all that `lite/` leaves out

_started_in: int | None = None  # the id of the process that first asked for TensorFlow


def require_training_packages() -> None:
    if missing := [name for name in TRAINING_PACKAGES if not find_spec(name)]:
        cure = f"Run: pip install {' '.join(missing)}"
        raise WordRnnError(f"Training needs TensorFlow and its tools, which the light install leaves out. {cure}")


def import_tensorflow() -> None:
    """Call this before importing a module that imports TensorFlow. The user's own environment settings win."""
    global _started_in
    if _started_in not in (None, os.getpid()):  # a fork copies none of TensorFlow's threads, so it would wait for ever
        raise WordRnnError(
            "TensorFlow cannot run in a process that was forked from one that has used it. "
            'Start the process with multiprocessing.get_context("spawn").'
        )
    _started_in = os.getpid()
    if "tensorflow" in sys.modules:
        return
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    if is_x86 and not __cpu_features__["AVX"]:  # the import would abort the process
        raise WordRnnError(
            "TensorFlow needs a processor with AVX, and this one shows none. In a virtual machine, pass the host's "
            "processor through; on an Apple chip, use an arm64 Python or image."
        )
    _set_environment()
    try:
        with collecting_garbage_seldom(), _without_native_logs(), _without_keras():
            import tensorflow as tf
    except Exception as error:  # a plug-in that does not fit raises one of TensorFlow's own errors
        cure = "pip uninstall tensorflow-metal" if "metal" in str(error) else "pip install tensorflow"
        cause = str(error).strip().partition("\n")[0]
        raise WordRnnError(f"This needs TensorFlow, which did not load ({cause}). Run: {cure}") from error
    tf.get_logger().setLevel("ERROR")


def _set_environment() -> None:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    if (platform.system(), platform.machine()) == ("Linux", "x86_64"):
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # TensorFlow leaves it off on older CPUs, which gain too
    flags = os.environ.get("XLA_FLAGS", "").strip()
    names_a_file = bool(flags) and not flags.startswith("-")
    if not names_a_file and "vector_width" not in flags:
        os.environ["XLA_FLAGS"] = f"{flags} --xla_cpu_prefer_vector_width=512".strip()


@contextmanager
def collecting_garbage_seldom() -> Iterator[None]:
    """Importing and tracing make millions of objects and little garbage; looking for it often takes seconds."""
    earlier = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*earlier)


@contextmanager
def _without_keras() -> Iterator[None]:
    """TensorFlow tries this one module, and so loads all of Keras, which we never use. It still loads on demand."""
    module = "keras.src.optimizers"
    sys.modules.setdefault(module, None)  # type: ignore[arg-type]  # None makes an import fail
    try:
        yield
    finally:
        if sys.modules[module] is None:
            del sys.modules[module]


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
