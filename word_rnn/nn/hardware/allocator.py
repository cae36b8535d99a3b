"""Keeps the C library's allocator from slowing the steps down, and from holding on to memory after them."""

import ctypes
import platform

import numpy as np

LARGEST_KEPT_BYTES = 31 << 20  # just under glibc's own bound


def keep_freed_memory() -> None:
    """At first glibc returns each large array to the system, so every step would fault its pages in again.

    But once a block has been freed, it keeps all smaller ones for reuse. So this changes no setting of the process.
    """
    np.empty(LARGEST_KEPT_BYTES, np.uint8)


def return_freed_memory() -> None:
    """What TensorFlow's threads have freed is kept for those threads, so later work would come on top of it."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
