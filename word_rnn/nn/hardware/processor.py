"""What the processor is called, and what it can do."""

import os
import platform

from word_rnn.nn.hardware.system_files import system_lines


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
    lines = system_lines("proc/cpuinfo")
    return next((line.partition(":")[2].strip() for line in lines if line.startswith(name)), "")
