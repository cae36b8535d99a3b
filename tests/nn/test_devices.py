import os

import pytest
import tensorflow as tf

from tests.helpers import needs_posix, write
from word_rnn.messages import WordRnnError
from word_rnn.nn.hardware import devices, system_files


@pytest.fixture
def driver(tmp_path, monkeypatch):
    """A driver that reports two GPUs, which TensorFlow does not see."""
    write(tmp_path / "bin/nvidia-smi", "#!/bin/sh\necho 'NVIDIA T4, 15000'; echo 'NVIDIA A100, 40000'\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda kind: [])
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda kind: [])


@needs_posix
def test_an_unused_gpu_is_a_loud_warning_or_an_error(driver, capsys):
    assert devices.choose_kind("auto", None) == "cpu"
    warning = capsys.readouterr().err
    assert "NOT BEING USED" in warning and "NVIDIA T4" in warning and "tensorflow[and-cuda]" in warning
    with pytest.raises(WordRnnError, match="cannot use this machine's NVIDIA T4"):
        devices.choose_kind("gpu", None)
    assert devices.choose_kind("cpu", None) == "cpu" and not capsys.readouterr().err


@needs_posix
@pytest.mark.parametrize("expected", [{"A100": 20000}, {"A100": 20000, "T4": 7500}])
def test_gpu_mem_is_a_share_of_each_visible_gpu(driver, monkeypatch, expected):
    limits = {}
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda kind: list(expected))
    monkeypatch.setattr(tf.config.experimental, "get_device_details", lambda gpu: {"device_name": f"NVIDIA {gpu}"})
    monkeypatch.setattr(
        tf.config, "set_logical_device_configuration", lambda gpu, parts: limits.update({gpu: parts[0].memory_limit})
    )
    assert devices.choose_kind("auto", 0.5) == "gpu"
    assert limits == expected


def test_a_gpu_that_an_earlier_run_hid_is_explained(monkeypatch, capsys):
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda kind: ["gpu"])
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda kind: [])
    assert devices.choose_kind("auto", None) == "cpu"
    assert 'device="cpu"' in capsys.readouterr().err
    with pytest.raises(WordRnnError, match="Start Python again"):
        devices.choose_kind("gpu", None)


def test_threads_that_an_earlier_run_fixed_are_explained(monkeypatch, capsys):
    tf.zeros([])  # which fixes them
    monkeypatch.setattr(tf.config.threading, "get_inter_op_parallelism_threads", lambda: 2)
    assert devices.share_cores(2, 96) == 2 and not capsys.readouterr().err
    assert devices.share_cores(12, 96) == 12
    assert "threads at 2" in capsys.readouterr().err


@pytest.mark.parametrize(("cores", "rows", "shown"), [(4, 50, ", 4 cores)"), (8, 50, "6 of 8"), (8, 64, ", 8 cores)")])
def test_the_banner_counts_only_the_cores_in_use(cores, rows, shown):
    tf.zeros([])  # so that other tests keep their threads
    assert shown in devices.describe_hardware("cpu", "float32", cores, devices.share_cores(cores, rows)).description


@pytest.mark.parametrize(
    ("cpu_flags", "environment", "precision"),
    [
        ("avx2 avx512_bf16", {}, "bfloat16"),
        ("avx2 avx512f", {}, "float32"),
        ("amx_bf16", {"TF_ENABLE_ONEDNN_OPTS": "0"}, "float32"),
        ("amx_bf16", {"TF_ENABLE_ONEDNN_OPTS": "false"}, "float32"),
        ("amx_bf16", {"DNNL_MAX_CPU_ISA": "avx2"}, "float32"),
        ("amx_bf16", {"ONEDNN_MAX_CPU_ISA": "DEFAULT"}, "bfloat16"),
        ("amx_bf16", {"ONEDNN_MAX_CPU_ISA": "AVX512_CORE_FP16", "DNNL_MAX_CPU_ISA": "AVX2"}, "bfloat16"),
    ],
)
def test_bfloat16_only_where_onednn_will_use_it(monkeypatch, tmp_path, cpu_flags, environment, precision):
    write(tmp_path / "proc/cpuinfo", f"flags : {cpu_flags}\n")
    monkeypatch.setattr(system_files, "ROOT", tmp_path)
    monkeypatch.setattr(os, "environ", environment)
    assert devices.describe_hardware("cpu", "auto", 2, 2).precision == precision
