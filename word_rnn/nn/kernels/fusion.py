"""What the kernels are built from: element-wise arithmetic compiled into one pass, and fast sums."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import tensorflow as tf

_may_fuse = ContextVar("may_fuse", default=True)


@cache
def has_xla() -> bool:
    """Some Windows and macOS builds have no XLA compiler, and only say so when it is called."""
    try:
        with tf.init_scope():
            tf.function(tf.identity, jit_compile=True, autograph=False)(tf.zeros([]))
    except tf.errors.OpError:
        return False
    return True


def fused(function: Callable[..., Any]) -> Callable[..., Any]:
    compiled = tf.function(function, jit_compile=True, autograph=False)
    return lambda *arguments: compiled(*arguments) if _may_fuse.get() and has_xla() else function(*arguments)


@contextmanager
def unfused() -> Iterator[None]:
    """For a single call on a tiny input, which would not repay compiling."""
    earlier = _may_fuse.set(False)
    try:
        yield
    finally:
        _may_fuse.reset(earlier)


def sum_rows(matrix: tf.Tensor) -> tf.Tensor:
    # As a product, because that adds bfloat16 numbers in float32, and fast.
    return (tf.ones([1, matrix.shape[0]], matrix.dtype) @ matrix)[0]


def add_in_float32(parts: list[tf.Tensor]) -> tf.Tensor:
    repays_compiling = parts[0].shape.rank == 2 and parts[0].dtype != tf.float32
    return _fused_add(parts) if repays_compiling else _add(parts)


def _add(parts: list[tf.Tensor]) -> tf.Tensor:
    return tf.add_n([tf.cast(part, tf.float32) for part in parts])


_fused_add = fused(_add)
