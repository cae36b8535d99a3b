import os

import pytest
import tensorflow as tf

from tests.helpers import needs_posix, write
from word_rnn.errors import WordRnnError
from word_rnn.nn import devices


@pytest.fixture
def driver(tmp_path, monkeypatch):
    """A driver that reports a GPU, which TensorFlow does not see."""
    write(tmp_path / "bin/nvidia-smi", "#!/bin/sh\necho 'NVIDIA T4, 15000'\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda kind: [])


@needs_posix
def test_an_unused_gpu_is_a_loud_warning_or_an_error(driver, capsys):
    assert devices.choose_kind("auto", None) == "cpu"
    warning = capsys.readouterr().err
    assert "NOT BEING USED" in warning and "NVIDIA T4" in warning and "tensorflow[and-cuda]" in warning
    with pytest.raises(WordRnnError, match="cannot use this machine's NVIDIA T4"):
        devices.choose_kind("gpu", None)
    assert devices.choose_kind("cpu", None) == "cpu" and not capsys.readouterr().err


@needs_posix
def test_gpu_mem_caps_each_gpu(driver, monkeypatch):
    limits = {}
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda kind: ["a", "b"])
    monkeypatch.setattr(
        tf.config, "set_logical_device_configuration", lambda gpu, parts: limits.update({gpu: parts[0].memory_limit})
    )
    assert devices.choose_kind("auto", 0.5) == "gpu"
    assert limits == {"a": 7500, "b": 7500}


@pytest.mark.parametrize(
    ("cpu_flags", "onednn", "precision"),
    [("avx2 avx512_bf16", "1", "bfloat16"), ("avx2 avx512f", "1", "float32"), ("amx_bf16", "0", "float32")],
)
def test_bfloat16_only_where_the_processor_has_it(monkeypatch, cpu_flags, onednn, precision):
    monkeypatch.setattr(devices, "_cpu_field", lambda name: cpu_flags)
    monkeypatch.setenv("TF_ENABLE_ONEDNN_OPTS", onednn)
    assert devices.describe_hardware("cpu", "auto", 2, 2).precision == precision
