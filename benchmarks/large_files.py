"""Scoring many lines."""

import sys
from functools import partial

from benchmarks.harness import Bench, print_table


def scoring(bench: Bench) -> None:
    """Scoring lines with a default model of Tiny Shakespeare."""
    text = bench.data / "tinyshakespeare/input.txt"
    run = bench.default_run(text)
    lines = list(dict.fromkeys(text.read_text().splitlines()))  # repeats would be free for us
    few, many, lengths = (bench.scratch / name for name in ("few.txt", "many.txt", "lengths.npy"))
    few.write_text("\n".join(lines[:5000]))
    many.write_text("\n".join(f"{line} {copy}" for copy in range(2) for line in lines))
    contestants = {
        "The mixture": bench.module("probes", run["save_dir"], "all", few, lengths),
        "The network alone": bench.module("probes", run["save_dir"], "network", few, lengths),
        "The same network in PyTorch": bench.module("peers.torch_scoring", lengths, run["vocab_size"]),
    }
    rows = [[name, f"{found['tokens_per_second']:,.0f}"] for name, found in bench.in_turns(contestants).items()]
    print_table(["Program", "Tokens a second"], rows)
    score = partial(bench.run, sys.executable, "-m", "word_rnn", "score", "--save_dir", run["save_dir"])
    print(
        f"Peak MB: {score(few)['peak_mb']:.0f} for 5,000 lines, {score(many)['peak_mb']:.0f} for {2 * len(lines):,}.\n"
    )
