"""How many cores and how much memory this process may use."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

import psutil

from word_rnn.messages import WordRnnError
from word_rnn.network import Architecture
from word_rnn.nn.hardware.system_files import system_lines

TENSORFLOW_BYTES = 900_000_000  # with nothing in it
UNUSED_ADDRESS_SPACE = 1_000_000_000  # that its libraries and threads take besides; `ulimit -v` counts it
BYTES_PER_WORD = 800  # for its text, its counts and its places in dictionaries


def usable_cores() -> int:
    """Physical cores, since two threads of one core share its arithmetic units."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limits = [allowed, psutil.cpu_count(logical=False) or allowed]
    for quota in _group_limits("cpu", "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"):
        if len(quota) == 2:  # so many microseconds of work in each period of so many
            limits.append(math.ceil(quota[0] / quota[1]))
    return min(limits)


def memory_limit() -> int:
    """In bytes: the machine's memory, or less under a container, Slurm, systemd or `ulimit`."""
    limits = [psutil.virtual_memory().total]
    for sizes in _group_limits("memory", "memory.max", "memory.limit_in_bytes"):
        limits += sizes
    if hasattr(psutil, "RLIMIT_AS"):
        for kind, unused in ((psutil.RLIMIT_AS, UNUSED_ADDRESS_SPACE), (psutil.RLIMIT_DATA, 0)):
            limit, _ = psutil.Process().rlimit(kind)
            if limit != psutil.RLIM_INFINITY:
                limits.append(max(limit - unused, 0))
    return min(limits)


def require_memory(architecture: Architecture, batch_tokens: int, sampled_words: int | None) -> None:
    """Refuses a run that cannot fit. Validation takes the words in blocks, so it needs no more than training."""
    # Four bytes each for weights, two moments, gradients, an average, and the copies to save and to fall back on.
    for_weights = 40 * architecture.parameters + BYTES_PER_WORD * architecture.vocab_size
    units = architecture.num_layers * architecture.rnn_size * (len(architecture.cell.gates) + 2)
    for_batch = batch_tokens * (12 * units + 8 * (sampled_words or architecture.vocab_size))
    needed = TENSORFLOW_BYTES + for_weights + for_batch
    if needed > (limit := memory_limit()):
        cure = "--rnn_size, --num_layers or --vocab_size" if for_weights > for_batch else "--batch_size or --seq_length"
        cure = f"Lower {cure}" if limit > TENSORFLOW_BYTES else "TensorFlow alone needs more, so raise the limit"
        raise WordRnnError(
            f"Training {architecture.parameters:,} parameters on batches of {batch_tokens:,} tokens needs about "
            f"{needed / 1e9:,.1f} GB of memory, and this process may use {limit / 1e9:,.1f}. {cure}."
        )


def _group_limits(controller: str, *names: str) -> Iterator[list[int]]:
    """The numbers in these files, for this process's Linux control group and each above it (cgroup v1 and v2)."""
    for line in system_lines("proc/self/cgroup"):
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = Path(path.lstrip("/"))
            for level in (group, *group.parents):
                folder = Path("sys/fs/cgroup", controllers, level)
                words = [word for name in names for line in system_lines(folder / name) for word in line.split()]
                yield [int(word) for word in words if word.isdigit()]  # "max" and -1 stand for no limit
