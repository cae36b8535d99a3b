"""Compiles element-wise arithmetic into single kernels, where TensorFlow was built with XLA."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any

import tensorflow as tf


def to_float32(tensor: tf.Tensor) -> tf.Tensor:
    return tf.cast(tensor, tf.float32)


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

    @wraps(function)
    def call(*arguments: Any) -> Any:
        return (compiled if has_xla() else function)(*arguments)

    return call
