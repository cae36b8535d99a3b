"""Chooses the device, the precision and the use of threads, and says when a GPU is going unused."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import tensorflow as tf

from word_rnn.messages import WordRnnError, note, warn
from word_rnn.nn.hardware.allocator import keep_freed_memory
from word_rnn.nn.hardware.description import Hardware
from word_rnn.nn.hardware.limits import usable_cores
from word_rnn.nn.hardware.processor import cpu_has_bfloat16, cpu_name
from word_rnn.nn.hardware.replicas import COMMUNICATION, Replicas
from word_rnn.nn.hardware.workers import Cluster
from word_rnn.nn.kernels.choosing import can_be_fast
from word_rnn.train_settings import StepSettings

GPU_CURE = 'Run: pip install "tensorflow[and-cuda]", and check the driver with nvidia-smi. On Windows, use WSL2.'
MIN_SHARD_ROWS = 8  # below this, a product spends its time reading the kernel


def set_up(settings: StepSettings, cell: str, cluster: Cluster) -> tuple[Hardware, Replicas]:
    """Must run before TensorFlow's first operation, which fixes the devices and the threads."""
    rows = settings.batch_size
    assert rows
    kind = choose_kind(settings.device, settings.gpu_mem)
    cores = settings.threads or usable_cores()
    shards = share_cores(cores, rows // cluster.size) if kind == "cpu" else 1
    strategy = None
    if cluster.size > 1:
        note(f"Worker {cluster.index + 1} of {cluster.size}: waiting for the others.")
        strategy = tf.distribute.MultiWorkerMirroredStrategy(communication_options=COMMUNICATION)
    kernels = "fast" if settings.kernels == "fast" and can_be_fast(cell) else "plain"
    precision = "float32" if kernels == "plain" else settings.precision
    hardware = describe_hardware(kind, precision, cores, shards, kernels)
    replicas = Replicas(hardware.devices[:rows], cluster, strategy)
    if replicas.count > rows:
        raise WordRnnError(f"--batch_size {rows} leaves some of the {replicas.count} replicas no row. Raise it.")
    return hardware, replicas


def choose_kind(device: str, gpu_mem: float | None) -> str:
    if device == "cpu":
        with suppress(RuntimeError):  # too late if this program has used TensorFlow already
            tf.config.set_visible_devices([], "GPU")  # or TensorFlow would take their memory
        return "cpu"
    if gpus := tf.config.get_visible_devices("GPU"):
        _limit_gpu_memory(gpus, gpu_mem)
        return "gpu"
    if tf.config.list_physical_devices("GPU"):
        reason = 'this process has hidden its GPUs from TensorFlow, as device="cpu" does. Start Python again.'
    elif names := list(_nvidia_gpus()):
        cure = "Unset CUDA_VISIBLE_DEVICES." if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1") else GPU_CURE
        reason = f"TensorFlow cannot use this machine's {names[0]}. {cure}"
    else:
        reason = None  # the machine has no GPU
    if device == "gpu":
        raise WordRnnError(f"--device gpu was given, but {reason or f'TensorFlow finds no GPU. {GPU_CURE}'}")
    if reason:
        warn(f"THE GPU IS NOT BEING USED, so training runs on the CPU, several times slower: {reason}")
    return "cpu"


def share_cores(cores: int, rows: int) -> int:
    """Gives each core its own rows of the batch, and returns the number of such shards.

    A recurrent step is too small to split well between threads; whole shards never wait for each other.
    """
    shards = max(1, min(cores, rows // MIN_SHARD_ROWS))
    threading = tf.config.threading
    with suppress(RuntimeError):  # this program has used TensorFlow already, so its threads stay as they are
        threading.set_inter_op_parallelism_threads(shards)
        threading.set_intra_op_parallelism_threads(cores if _busy_cores(cores, shards) > shards else 1)
    # The shards stay as asked even so: the dropout masks, and so the result, depend on them.
    if 0 < (threads := threading.get_inter_op_parallelism_threads()) < shards:
        note(f"An earlier run fixed TensorFlow's threads at {threads}. To use {shards}, start Python again.")
    keep_freed_memory()
    return shards


def _busy_cores(cores: int, shards: int) -> int:
    """Splitting single products between threads only pays once there are two for each shard."""
    return cores if cores >= 2 * shards else shards


def describe_hardware(kind: str, precision: str, cores: int, shards: int, kernels: str = "fast") -> Hardware:
    devices = [device.name for device in tf.config.list_logical_devices(kind.upper())]
    if kind == "gpu":
        details = [tf.config.experimental.get_device_details(gpu) for gpu in tf.config.get_visible_devices("GPU")]
        name = ", ".join(gpu.get("device_name", "GPU") for gpu in details)
        has_bfloat16 = all(gpu.get("compute_capability", (0, 0)) >= (8, 0) for gpu in details)
    else:
        name = f"{cpu_name()}, {cores} cores"
        if _busy_cores(cores, shards) < cores:
            name = f"{cpu_name()}, {shards} of {cores} cores; each needs {MIN_SHARD_ROWS} rows of --batch_size"
        has_bfloat16 = cpu_has_bfloat16()
    if precision == "auto":
        precision = "bfloat16" if has_bfloat16 else "float32"
    elif precision == "bfloat16" and not has_bfloat16:
        warn("This device has no bfloat16 products, so they are emulated, slowly. --precision auto avoids that.")
    return Hardware(kind, f"{kind} ({name})", devices, precision, shards, kernels)


def _nvidia_gpus() -> dict[str, float | None]:
    """Megabytes by name, asked of the driver or of the PCI bus, not of TensorFlow."""
    if program := shutil.which("nvidia-smi"):
        with suppress(OSError, subprocess.SubprocessError):
            query = [program, "--query-gpu=name,memory.total", "--format=csv,noheader,nounits"]
            lines = subprocess.run(query, capture_output=True, text=True, timeout=10, check=True).stdout.splitlines()
            rows = [[part.strip() for part in line.split(",")] for line in lines if line.strip()]
            return {row[0]: float(row[-1]) if row[-1].isdigit() else None for row in rows}
    for device in Path("/sys/bus/pci/devices").glob("*"):
        with suppress(OSError):
            is_display = (device / "class").read_text().startswith("0x03")
            if is_display and (device / "vendor").read_text().strip() == "0x10de":
                return {"NVIDIA GPU": None}
    return {}


def _limit_gpu_memory(gpus: list[tf.config.PhysicalDevice], share: float | None) -> None:
    sizes = _nvidia_gpus() if share else {}
    try:
        for gpu in gpus:
            # By name, because the driver also lists hidden GPUs, and in another order.
            megabytes = sizes.get(tf.config.experimental.get_device_details(gpu).get("device_name"))
            if share and megabytes:
                limit = tf.config.LogicalDeviceConfiguration(memory_limit=int(share * megabytes))
                tf.config.set_logical_device_configuration(gpu, [limit])
            else:
                tf.config.experimental.set_memory_growth(gpu, True)
                if share:
                    warn("--gpu_mem needs nvidia-smi to learn the GPU's size. Memory will grow as needed instead.")
    except (RuntimeError, ValueError):
        if share:
            warn("--gpu_mem has no effect, because this program has already set up the GPU.")
