import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.image import imread
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugin_util import markdown_to_safe_html

from tests.helpers import TINY, flags, read_log
from word_rnn.training.reports.events import as_code_block
from word_rnn.training.reports.inspection import describe


def test_the_log_and_the_summary(trained):
    log, summary = read_log(trained.run), json.loads((trained.run / "summary.json").read_text())
    assert all(entry.keys() >= {"step", "epoch", "elapsed_time", "cost", "memory_mb"} for entry in log)
    assert log[-1].keys() >= {"valid_accuracy", "valid_entropy", "train_perplexity", "gradients/layer0/bias/p97.72"}
    assert summary == trained.summary and summary["words"] == 80 * summary["steps"] == 80 * log[-1]["step"]
    best = min(entry.get("valid_perplexity", np.inf) for entry in log)
    assert summary["network_valid_perplexity"] == pytest.approx(best, rel=1e-3)
    assert summary["profile"]["training/epoch/train"] > summary["functions"]["train"]["compile_seconds"] > 0


def test_tensorboard_has_curves_graph_histograms_and_text(trained):
    events = EventAccumulator(str(trained.run)).Reload()
    assert [event.step for event in events.Scalars("epoch/cost")] == [1, 2, 3, 4, 5, 6]
    assert [event.value for event in events.Scalars("cost")] == pytest.approx(
        [entry["cost"] for entry in read_log(trained.run)]
    )
    assert {"time_batch", "valid/cost"} <= set(events.Tags()["scalars"]) and {"sample", "settings"} <= set(
        events.Tags()["tensors"]
    )
    assert sum(events.Histograms("weights/layer0/bias")[-1].histogram_value.bucket) == 4 * 24
    assert any(node.name.startswith("layer0/") for node in events.Graph().node)


def test_plots_and_the_graphviz_graph(trained):
    for name in ("loss.png", "accuracy.png"):
        red, _, blue, _ = imread(trained.run / name).T
        assert (blue - red > 0.4).sum() > 300 and (red - blue > 0.8).sum() > 300  # both curves are there
    arrows = re.findall(r'"(.+)" -> "(.+?)"', (trained.run / "graph.dot").read_text())
    assert {("embedding", "layer0"), ("layer0", "features"), ("features", "softmax"), ("softmax", "cost")} <= set(
        arrows
    )


def test_a_pipe_gets_the_originals_lines_and_the_profile(corpus, cli):
    result = cli("train", *flags(data_dir=corpus, max_steps=10, report_every=5, profile=True, **TINY))
    assert re.findall(r"(?m)^(\d+)/10 \(epoch 0\), train_loss = \d\.\d{3}, time/batch = \d\.\d{3}$", result.err) == [
        "5",
        "10",
    ]
    assert all(
        word in result.err
        for word in ("words/s", "unknown rate", "parameters", "play.valid.txt", "Other", "Compile", "a day")
    )
    assert "\x1b" not in result.err and not result.out


def test_statistics_of_values_that_can_be_worked_out_by_hand():
    found = describe(np.array([-3, 0, 0, 0, 4], np.float32))
    expected = {"mean": 0.2, "std": 4.96**0.5, "min": -3, "max": 4, "norm": 5, "zeros": 3, "p50": 0}
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_the_percentiles_lie_whole_deviations_from_a_normal_mean():
    found = describe(np.random.default_rng(0).normal(10, 2, 200_000))
    assert [value for name, value in found.items() if name[0] == "p"] == pytest.approx(range(4, 17, 2), abs=0.1)


@given(
    st.lists(
        st.sampled_from(
            ["```", "~~~", "\n", "\r", "# a", "<b>b</b>", "![c](d)", "    ", "*e*", "\x1b[2J", "|f|", "\u2028"]
        )
    )
)
def test_text_stays_text_in_tensorboard(parts):
    html = markdown_to_safe_html(as_code_block("".join(parts)))
    assert re.findall("<[^>]*>", html) == ["<pre>", "<code>", "</code>", "</pre>"] and "\x1b" not in html
