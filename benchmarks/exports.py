"""The base outside our own code: as an ONNX graph, and with its `tokenizer.json`."""

import json
import sys
from functools import partial

import numpy as np

import word_rnn
from benchmarks.harness import Bench, median_milliseconds, print_table

TEXTS = ["modern/blog/test.txt", "modern/messages.txt", "modern/moods.csv", "books/en_pride_and_prejudice.txt"]
EXPORT = [sys.executable, "-m", "word_rnn", "export", "--base", "english", "--format", "onnx"]


def exports(bench: Bench) -> None:
    """The size, step and cost of the base as an ONNX graph, and how often its tokenizer agrees with ours."""
    import onnxruntime

    model = word_rnn.load(base="english", mix="network")
    lines = [line for line in (bench.data / TEXTS[0]).read_text("utf-8").splitlines() if line]
    our_costs = -np.array([score.logprob for score in model.score(lines, unknown="pooled")])
    state = model.start()
    our_step = median_milliseconds(lambda: state.after("the").logprobs())
    rows = [["Our own, on NumPy", "", f"{our_step:.1f}", "", ""]]

    one_thread = onnxruntime.SessionOptions()  # as ours takes for a single step
    one_thread.intra_op_num_threads = 1
    for name, flags in {"ONNX Runtime": [], "With `--quantize`": ["--quantize"]}.items():
        graph = bench.scratch / f"base{len(flags)}.onnx"
        bench.run(*EXPORT, "--output", graph, *flags)
        session = onnxruntime.InferenceSession(graph, one_thread)
        shape = json.loads(session.get_modelmeta().custom_metadata_map["vocabulary"])["state_shape"]
        blank = np.zeros([size or 1 for size in shape], np.float32)
        step = median_milliseconds(partial(session.run, None, {"ids": [[1]], "state": blank}))
        costs = []
        for line in lines:
            ids = np.array([1, *model.encode(line), 1])
            logprobs, _ = session.run(None, {"ids": ids[None, :-1], "state": blank})
            costs.append(-np.take_along_axis(logprobs[0], ids[1:, None], 1).sum())
        changes = [sum(costs) / our_costs.sum() - 1, np.abs(costs / our_costs - 1).max()]
        size = f"{graph.stat().st_size / 1e6:.1f}"
        rows.append([name, size, f"{step:.1f} ({step / our_step:.2f}×)", *(f"{change:.2%}" for change in changes)])
    print_table(["Network", "MB", "One step, ms", "Change in the blog's log probability", "In its worst line"], rows)
    _compare_tokenizers(bench, model, f"{graph}.tokenizer.json")


def _compare_tokenizers(bench: Bench, model: word_rnn.LanguageModel, file: str) -> None:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(file).compile()
    rows = []
    for name in TEXTS:
        lines = [line for line in (bench.data / name).read_text("utf-8").splitlines() if line]
        different = sum(tokenizer.encode(line).ids != model.encode(line) for line in lines)
        rows.append([f"`{name}`", f"{len(lines):,}", str(different)])
    print_table(["Text", "Lines", "With other ids than `model.encode` gives"], rows)
