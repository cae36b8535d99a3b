"""Limits and start-up, on simulated machines."""

import json
import os
import sys

import psutil
import pytest

from tests.helpers import random_model, write
from word_rnn import startup
from word_rnn.messages import WordRnnError
from word_rnn.nn.hardware import limits, system_files
from word_rnn.nn.hardware.workers import read_cluster

GROUPS = {
    "v2 container": ("0::/", {"cpu.max": "250000 100000", "memory.max": "2000000000"}),
    "v2 under Slurm": (
        "0::/slurm/job/task",
        {
            "slurm/job/cpu.max": "300000 100000",
            "slurm/job/memory.max": "2000000000",
            "slurm/job/task/cpu.max": "max 100000",
            "slurm/job/task/memory.max": "max",
        },
    ),
    "v1 container": (
        "4:memory:/docker/a\n2:cpu,cpuacct:/docker/a",
        {
            "cpu,cpuacct/cpu.cfs_quota_us": "300000",
            "cpu,cpuacct/cpu.cfs_period_us": "100000",
            "cpu,cpuacct/docker/cpu.cfs_quota_us": "-1",
            "cpu,cpuacct/docker/cpu.cfs_period_us": "100000",
            "memory/memory.limit_in_bytes": "2000000000",
        },
    ),
}


@pytest.mark.parametrize("kind", GROUPS)
def test_the_limits_of_a_control_group_are_read(monkeypatch, tmp_path, kind):
    monkeypatch.setattr(system_files, "ROOT", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(32), raising=False)
    monkeypatch.setattr(psutil, "cpu_count", lambda logical: 16)
    assert limits.usable_cores() == 16
    membership, files = GROUPS[kind]
    write(tmp_path / "proc/self/cgroup", membership)
    for name, text in files.items():
        write(tmp_path / "sys/fs/cgroup" / name, text)
    assert (limits.usable_cores(), limits.memory_limit()) == (3, 2_000_000_000)


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_AS"), reason="this system has no such limit")
def test_a_run_that_ulimit_leaves_no_room_for_is_refused(monkeypatch):
    monkeypatch.setattr(
        psutil.Process, "rlimit", lambda self, kind: (2 * 10**9 if kind == psutil.RLIMIT_AS else -1, -1)
    )
    architecture = random_model().architecture
    limits.require_memory(architecture, 1000, None)
    with pytest.raises(WordRnnError, match="may use 1.0. Lower --batch_size"):
        limits.require_memory(architecture, 100_000, None)


@pytest.mark.parametrize(
    ("cluster", "role", "named"),
    [
        ({"master": ["a:1"], "worker": ["b:1"]}, "worker", '"master"'),
        ({"worker": ["a:1"], "evaluator": ["b:1"]}, "evaluator", '"evaluator"'),
        ({"chief": ["a:1", "b:1"]}, "chief", 'more than one "chief"'),
        (None, "worker", "with a cluster"),
    ],
)
def test_a_wrong_cluster_is_named(monkeypatch, cluster, role, named):
    config = {"task": {"type": role, "index": 0}} | ({"cluster": cluster} if cluster else {})
    monkeypatch.setenv("TF_CONFIG", json.dumps(config))
    with pytest.raises(WordRnnError, match=named):
        read_cluster()


def test_a_forked_child_is_told_to_spawn(monkeypatch):
    startup.import_tensorflow()
    monkeypatch.setattr(os, "getpid", lambda: -1)
    with pytest.raises(WordRnnError, match="spawn"):
        startup.import_tensorflow()


@pytest.fixture
def other_tensorflow(monkeypatch, tmp_path):
    """The file that the next import of TensorFlow runs."""
    monkeypatch.delitem(sys.modules, "tensorflow")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(os, "environ", {})
    return write(tmp_path / "tensorflow.py", "from logging import getLogger\nget_logger = lambda: getLogger('other')")


def test_a_plug_in_that_breaks_the_import_is_explained(other_tensorflow):
    write(other_tensorflow, "raise Exception('dlopen(tensorflow-plugins/libmetal_plugin.dylib): Symbol not found')")
    with pytest.raises(WordRnnError, match="pip uninstall tensorflow-metal"):
        startup.import_tensorflow()


def test_a_processor_without_avx_is_explained(other_tensorflow, monkeypatch):
    monkeypatch.setattr(startup.platform, "machine", lambda: "x86_64")
    monkeypatch.setattr(startup, "__cpu_features__", {"AVX": False})
    with pytest.raises(WordRnnError, match="needs a processor with AVX"):
        startup.import_tensorflow()


@pytest.mark.parametrize(("flags", "added"), [("flags.txt", ""), ("--xla_a", " --xla_cpu_prefer_vector_width=512")])
def test_the_import_keeps_the_users_xla_flags_and_leaves_the_collector_alone(other_tensorflow, flags, added):
    os.environ["XLA_FLAGS"] = flags
    frozen = startup.gc.get_freeze_count()
    startup.import_tensorflow()
    assert os.environ["XLA_FLAGS"] == flags + added
    assert startup.gc.isenabled() and startup.gc.get_freeze_count() == frozen


def test_keras_is_left_out_of_the_import_but_not_of_the_program(other_tensorflow, monkeypatch):
    for name in [name for name in sys.modules if name.partition(".")[0] == "keras"]:
        monkeypatch.delitem(sys.modules, name)
    tries_keras = "\nimport importlib\ntry: importlib.import_module('keras.src.optimizers')\nexcept ImportError: pass"
    write(other_tensorflow, other_tensorflow.read_text() + tries_keras)
    startup.import_tensorflow()
    assert "keras" not in sys.modules and "keras.src.optimizers" not in sys.modules
