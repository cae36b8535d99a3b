"""Real processes: signals, kills, a terminal, and several workers."""

import json
import os
import random
import re
import signal
import socket
import time
from pathlib import Path

import numpy as np
import pytest

import word_rnn
from tests.helpers import (
    ROOT,
    TINY,
    assert_same_arrays,
    flags,
    needs_posix,
    play,
    read_log,
    run_python,
    start,
    wait_for,
    write,
)
from word_rnn.store.loading import list_checkpoints, load_checkpoint

pytestmark = needs_posix
TRAIN = ROOT / "train.py"


def weights(folder):
    return load_checkpoint(Path(folder), latest=True)[0].model.weights


def newest():
    return list_checkpoints(Path("save"))[:1]


def test_kills_and_signals_at_any_moment_lose_nothing(corpus):
    options, chance = TINY | {"max_steps": 300, "report_every": 3}, random.Random(0)
    for number in (signal.SIGKILL, signal.SIGTERM):
        before = newest()
        with start(TRAIN, *flags(data_dir=corpus, resume=True, save_every=1, keep=1, **options)) as process:
            wait_for(lambda before=before: newest() not in ([], before))
            time.sleep(0.3 * chance.random())
            process.send_signal(number)
            output = process.communicate()[1]
        assert word_rnn.load("save").generate(n=3)
        if number == signal.SIGTERM:
            assert process.returncode == 0 and "train.py --resume --save_dir save" in output
            assert not re.search(r"tensorflow|absl|cuda", output), "TensorFlow's start-up noise got through"
    assert run_python(TRAIN, "--resume", "--save_every", 0, "--threads", 1).returncode == 0
    assert run_python(TRAIN, *flags(data_dir=corpus, save_dir="whole", log_dir="unbroken", **options)).returncode == 0
    assert_same_arrays(weights("save"), weights("whole"))
    costs = [[(e["step"], e["cost"]) for e in read_log(*Path(logs).iterdir())] for logs in ("logs", "unbroken")]
    assert costs[0] == costs[1]


def test_a_terminal_gets_a_table_and_bars_but_none_of_the_corpus_escape_codes(tmp_path):
    import pty

    data = write(tmp_path / "a.txt", play().replace(":", "\x1b]0;owned\x07"))
    screen, terminal = pty.openpty()
    options = flags(data_dir=data, num_epochs=2, sample_every=40, **TINY)
    with start(TRAIN, *options, stdout=terminal, stderr=terminal, env={"TERM": "xterm", "COLUMNS": "100"}) as process:
        os.close(terminal)
        output = b""
        try:
            while block := os.read(screen, 4096):
                output += block
        except OSError:  # how Linux reports that the other end has closed
            pass
    assert process.returncode == 0 and b"val. ppl" in output and b"words/s" in output and b"train_loss" not in output
    assert b"\\x1b" in output and b"\x1b]0" not in output and b"\x07" not in output


def start_workers(**options):
    with socket.socket() as first, socket.socket() as second:
        addresses = [f"127.0.0.1:{s.bind(('127.0.0.1', 0)) or s.getsockname()[1]}" for s in (first, second)]
    configs = [
        json.dumps({"cluster": {"worker": addresses}, "task": {"type": "worker", "index": index}}) for index in (0, 1)
    ]
    return [start(TRAIN, *flags(**options), env={"TF_CONFIG": config}) for config in configs]


def finish(workers):
    try:
        return [(worker.communicate(timeout=200)[1], worker.returncode) for worker in workers]
    finally:
        for worker in workers:
            worker.kill()


def on_two_workers(**options):
    (chief, status), (other, other_status) = finish(start_workers(**options))
    assert (status, other_status) == (0, 0) and "train_loss" not in other, chief + other


def on_two_devices(**options):
    script = (
        "import tensorflow as tf, word_rnn\n"
        "tf.config.set_logical_device_configuration(tf.config.list_physical_devices('CPU')[0], "
        "[tf.config.LogicalDeviceConfiguration()] * 2)\n"
        f"word_rnn.train(**{options!r})"
    )
    result = run_python("-c", script)
    assert result.returncode == 0 and "2 replicas" in result.stderr, result.stderr


@pytest.mark.parametrize("spread", [on_two_workers, on_two_devices])
def test_replicas_match_one_worker_to_rounding(tmp_path, spread):
    data = str(write(tmp_path / "play.txt", play(nouns=[f"noun{number}" for number in range(400)])))
    options = TINY | {
        "data_dir": data,
        "batch_size": 7,
        "dropout": 0,
        "softmax": "sampled",
        "sampled_words": 128,
        "schedule": "constant",
        "warmup_steps": 0,
    }
    spread(max_steps=20, **options)
    assert len(list(Path("logs").iterdir())) == 1
    word_rnn.train(resume=True, max_steps=25)  # on another number of replicas
    word_rnn.train(save_dir="alone", max_steps=25, **options)
    for name, expected in weights("alone").items():
        np.testing.assert_allclose(weights("save")[name], expected, atol=2e-4, err_msg=name)


def test_replicas_reach_the_same_perplexity_with_defaults(corpus):
    options = {"data_dir": str(corpus), "rnn_size": 32}
    on_two_devices(**options)
    summary = json.loads(next(Path("logs").glob("*/summary.json")).read_text())
    assert summary["network_valid_perplexity"] == pytest.approx(
        word_rnn.train(save_dir="alone", **options)["network_valid_perplexity"], rel=0.03
    )


def test_workers_agree_on_signals_and_survive_a_death(corpus):
    options = TINY | {"data_dir": corpus, "max_steps": 10**6, "save_minutes": 0.005, "resume": True, "quiet": True}
    options |= {"patience": 1, "cost_threshold": 1, "valid_every": 3, "divide_lr": 1.01}
    for number in (signal.SIGTERM, signal.SIGKILL):
        before, workers = newest(), start_workers(**options)
        try:
            for _ in range(3):  # saves, so that both are well into their steps
                before = wait_for(lambda before=before: (saved := newest()) != before and saved)
            workers[1].send_signal(number)
        finally:
            (chief, status), (_, other_status) = finish(workers)
        if number == signal.SIGTERM:
            assert (status, other_status) == (0, 0) and "Stopped (interrupted)" in chief, chief
        else:
            assert status == 1 and re.search("Another worker died.*--resume", chief) and "Traceback" not in chief, chief
    step = load_checkpoint(Path("save"), latest=True)[0].step
    assert word_rnn.train(resume=True, max_steps=step + 2)["steps"] == step + 2
