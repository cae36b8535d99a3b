"""Chooses the device, the precision and the use of threads, and says when a GPU is going unused."""

import ctypes
import os
import platform
import shutil
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import tensorflow as tf

from word_rnn.errors import WordRnnError
from word_rnn.messages import warn

GPU_CURE = 'Run: pip install "tensorflow[and-cuda]", and check the driver with nvidia-smi. On Windows, use WSL2.'
MIN_SHARD_ROWS = 8  # below this, a product spends its time reading the kernel


@dataclass(frozen=True)
class Hardware:
    kind: str  # "cpu" or "gpu"
    name: str
    devices: list[str]
    precision: str
    shards: int  # parts of each device's rows that run side by side

    @property
    def dtype(self) -> tf.DType:
        return tf.as_dtype(self.precision)

    def describe(self) -> str:
        return f"{self.kind} ({self.name})"


def choose_kind(device: str, gpu_mem: float | None) -> str:
    """Must run before TensorFlow's first operation, which fixes the devices."""
    gpus = tf.config.list_physical_devices("GPU")
    if device == "cpu":
        with suppress(RuntimeError):
            tf.config.set_visible_devices([], "GPU")
        return "cpu"
    if not gpus:
        unused = _nvidia_gpus()
        if device == "gpu":
            found = f"cannot use this machine's {unused[0][0]}" if unused else "finds no GPU"
            raise WordRnnError(f"--device gpu was given, but TensorFlow {found}. {GPU_CURE}")
        if unused:
            hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
            cure = "Unset CUDA_VISIBLE_DEVICES." if hidden else GPU_CURE
            warn(
                f"THE GPU IS NOT BEING USED. This machine has an {unused[0][0]}, but TensorFlow cannot use it, so "
                f"training runs on the CPU, several times slower. {cure}"
            )
        return "cpu"
    _limit_gpu_memory(gpus, gpu_mem)
    return "gpu"


def usable_cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # a container's quota
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        allowed = min(allowed, -(-quota // period))
    return min(allowed, psutil.cpu_count(logical=False) or allowed)


def share_cores(cores: int, rows: int) -> int:
    """Gives each core its own rows of the batch, and returns the number of such shards.

    A recurrent step is too small to split well between threads; whole shards never wait for each other.
    """
    shards = max(1, min(cores, rows // MIN_SHARD_ROWS))
    with suppress(RuntimeError):  # the caller's program has used TensorFlow already, so its pools stay
        tf.config.threading.set_inter_op_parallelism_threads(shards)
        tf.config.threading.set_intra_op_parallelism_threads(cores if cores >= 2 * shards else 1)
    _keep_freed_memory()
    return shards


def describe_hardware(kind: str, precision: str, cores: int, shards: int) -> Hardware:
    devices = [device.name for device in tf.config.list_logical_devices(kind.upper())]
    if kind == "gpu":
        details = [tf.config.experimental.get_device_details(gpu) for gpu in tf.config.get_visible_devices("GPU")]
        name = ", ".join(gpu.get("device_name", "GPU") for gpu in details)
        has_bfloat16 = all(gpu.get("compute_capability", (0, 0)) >= (8, 0) for gpu in details)
    else:
        name, has_bfloat16 = f"{_cpu_field('model name') or platform.machine()}, {cores} cores", cpu_has_bfloat16()
    if precision == "auto":
        precision = "bfloat16" if has_bfloat16 else "float32"
    elif precision == "bfloat16" and not has_bfloat16:
        warn("This device has no bfloat16 products, so they are emulated, slowly. --precision auto avoids that.")
    return Hardware(kind, name, devices, precision, shards)


def cpu_has_bfloat16() -> bool:
    """TensorFlow reaches these instructions only through oneDNN, which the environment can turn off or cap."""
    capped = os.environ.get("ONEDNN_MAX_CPU_ISA", "ALL").upper()
    usable = os.environ.get("TF_ENABLE_ONEDNN_OPTS") != "0" and any(name in capped for name in ("ALL", "BF16", "AMX"))
    return usable and bool({"avx512_bf16", "amx_bf16"} & set(_cpu_field("flags").split()))


def _cpu_field(name: str) -> str:
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith(name):
                return line.partition(":")[2].strip()
    return ""


def _keep_freed_memory() -> None:
    """By default glibc returns each large array to the system, and every step faults its pages in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(mmap_threshold, 32 << 20)
        mallopt(trim_threshold, 64 << 20)


def _nvidia_gpus() -> list[tuple[str, float | None]]:
    """Names and megabytes, asked of the driver or of the PCI bus, not of TensorFlow."""
    if program := shutil.which("nvidia-smi"):
        with suppress(OSError, subprocess.SubprocessError):
            query = [program, "--query-gpu=name,memory.total", "--format=csv,noheader,nounits"]
            lines = subprocess.run(query, capture_output=True, text=True, timeout=10, check=True).stdout.splitlines()
            rows = [[part.strip() for part in line.split(",")] for line in lines if line.strip()]
            return [(row[0], float(row[-1]) if row[-1].isdigit() else None) for row in rows]
    for device in Path("/sys/bus/pci/devices").glob("*"):
        with suppress(OSError):
            is_display = (device / "class").read_text().startswith("0x03")
            if is_display and (device / "vendor").read_text().strip() == "0x10de":
                return [("NVIDIA GPU", None)]
    return []


def _limit_gpu_memory(gpus: list[tf.config.PhysicalDevice], share: float | None) -> None:
    megabytes = min((size for _, size in _nvidia_gpus() if size), default=None) if share else None
    if share and not megabytes:
        warn("--gpu_mem needs nvidia-smi to learn the GPU's size. Memory will grow as needed instead.")
    try:
        for gpu in gpus:
            if share and megabytes:
                limit = tf.config.LogicalDeviceConfiguration(memory_limit=int(share * megabytes))
                tf.config.set_logical_device_configuration(gpu, [limit])
            else:
                tf.config.experimental.set_memory_growth(gpu, True)
    except (RuntimeError, ValueError):
        if share:
            warn("--gpu_mem has no effect, because this program has already set up the GPU.")
