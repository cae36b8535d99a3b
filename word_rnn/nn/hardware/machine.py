"""What this process may use: cores, memory, instructions and other workers. It needs no TensorFlow."""

import ctypes
import json
import math
import os
import platform
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

from word_rnn.messages import WordRnnError
from word_rnn.model import Architecture

ROOT = Path("/")
TENSORFLOW_BYTES = 900_000_000  # with nothing in it
UNUSED_ADDRESS_SPACE = 1_000_000_000  # that its libraries and threads take besides; `ulimit -v` counts it
BYTES_PER_WORD = 800  # for its text, its counts and its places in dictionaries


@dataclass(frozen=True)
class Hardware:
    kind: str  # "cpu" or "gpu"
    description: str
    devices: list[str]
    precision: str
    shards: int  # parts of each device's rows that run side by side
    kernels: str

    @property
    def label(self) -> str:
        return f"{self.description} in {self.precision}"


@dataclass(frozen=True)
class Cluster:
    """This worker's place among those that TF_CONFIG lists."""

    index: int = 0  # 0 is the chief
    size: int = 1


def read_cluster() -> Cluster:
    try:
        config = json.loads(os.environ.get("TF_CONFIG") or "{}")
        if not config:
            return Cluster()
        jobs = config["cluster"]
        task = config["task"]
        if "master" in jobs:
            raise WordRnnError('TF_CONFIG has a "master", which TensorFlow no longer knows. Call it "chief".')
        if (role := task["type"]) not in ("chief", "worker"):
            raise WordRnnError(f'TF_CONFIG makes this task "{role}", but a run has only a "chief" and "worker" tasks.')
        if len(jobs.get("chief", [])) > 1:
            raise WordRnnError('TF_CONFIG lists more than one "chief". List the others under "worker".')
        tasks = [(job, index) for job in ("chief", "worker") for index in range(len(jobs.get(job, [])))]
        return Cluster(tasks.index((role, int(task["index"]))), len(tasks))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise WordRnnError(
            "TF_CONFIG must be JSON with a cluster that lists this task, like "
            '{"cluster": {"worker": ["a:2222", "b:2222"]}, "task": {"type": "worker", "index": 0}}. '
            "To train on one machine, unset it."
        ) from None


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
    for line in _lines(ROOT / "proc/self/cgroup"):
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = Path(path.lstrip("/"))
            for level in (group, *group.parents):
                folder = ROOT / "sys/fs/cgroup" / controllers / level
                words = [word for name in names for line in _lines(folder / name) for word in line.split()]
                yield [int(word) for word in words if word.isdigit()]  # "max" and -1 stand for no limit


def _lines(path: Path) -> list[str]:
    try:
        return path.read_text().splitlines()
    except OSError:
        return []


def cpu_name() -> str:
    return _cpu_field("model name") or platform.machine()


def cpu_has_bfloat16() -> bool:
    """TensorFlow reaches these instructions only through oneDNN, which the environment can turn off or cap."""
    if os.environ.get("TF_ENABLE_ONEDNN_OPTS", "").lower() in ("0", "false"):
        return False
    cap = (os.environ.get("ONEDNN_MAX_CPU_ISA") or os.environ.get("DNNL_MAX_CPU_ISA", "")).upper()
    if cap in ("SSE41", "AVX", "AVX2", "AVX2_VNNI", "AVX2_VNNI_2", "AVX512_CORE", "AVX512_CORE_VNNI"):
        return False  # oneDNN's other names include bfloat16, and it ignores those that it does not know
    return bool({"avx512_bf16", "amx_bf16"} & set(_cpu_field("flags").split()))


def _cpu_field(name: str) -> str:
    lines = _lines(ROOT / "proc/cpuinfo")
    return next((line.partition(":")[2].strip() for line in lines if line.startswith(name)), "")


def keep_freed_memory() -> None:
    """By default glibc returns each large array to the system, and every step faults its pages in again."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(-3, 32 << 20)  # M_MMAP_THRESHOLD
        mallopt(-1, 64 << 20)  # M_TRIM_THRESHOLD


def return_freed_memory() -> None:
    """What TensorFlow's threads have freed is kept for those threads, so later work would come on top of it."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
