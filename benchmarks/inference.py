"""A default run on Tiny Shakespeare, and that model at work."""

import sys
from functools import partial

from benchmarks.harness import Bench, print_table


def runtime(bench: Bench) -> None:
    """A default run on Tiny Shakespeare; then sampling and scoring with its model."""
    text = bench.data / "tinyshakespeare/input.txt"
    run = bench.train(text)()
    save_dir = run["save_dir"]
    lines = list(dict.fromkeys(text.read_text().splitlines()))  # repeats would be free for us
    few, many, lengths = (bench.scratch / name for name in ("few.txt", "many.txt", "lengths.npy"))
    few.write_text("\n".join(lines[:5000]))
    many.write_text("\n".join(f"{line} {copy}" for copy in range(2) for line in lines))
    python = partial(bench.run, sys.executable)
    results = bench.in_turns(
        {
            "import": partial(python, "-c", "import tensorflow"),
            "one": partial(python, "sample.py", "--save_dir", save_dir, "-n", 200),
            "fifty": partial(python, "sample.py", "--save_dir", save_dir, "-n", 200, "--count", 50),
            "calls": bench.module("probes", "sample", save_dir),
            "score": bench.module("probes", "score", save_dir, few, lengths),
            "peer": bench.module("peers.torch_scoring", lengths, run["vocab_size"]),
        }
    )
    memory = [python("-m", "word_rnn", "score", "--save_dir", save_dir, path)["peak_mb"] for path in (few, many)]
    one, fifty, imported = (results[name]["process_seconds"] for name in ("one", "fifty", "import"))
    ours, peer = (results[name]["tokens_per_second"] for name in ("score", "peer"))
    rows = [
        [
            "The training run",
            f"{run['epochs']:g} epochs, {run['process_seconds']:.0f} s, {run['peak_mb']:,.0f} MB, "
            f"validation perplexity {run['valid_perplexity']:.1f}",
        ],
        [
            "`sample.py -n 200`",
            f"{one:.2f} s and {results['one']['peak_mb']:.0f} MB; {one / imported:.2f} of TensorFlow's import time",
        ],
        ["50 samples against one", f"{fifty / one:.1f}× as a process, {results['calls']['ratio']:.1f}× as a call"],
        ["Scoring lines", f"{ours:,.0f} tokens a second; {ours / peer:.2f}× PyTorch's {peer:,.0f}"],
        ["Memory of `score`", f"{memory[0]:.0f} MB for 5,000 lines, {memory[1]:.0f} MB for {2 * len(lines):,}"],
    ]
    print_table(["Measure", "Result"], rows)
