"""A default run on Tiny Shakespeare, and that model at work."""

import sys
from functools import partial

from benchmarks.harness import Bench, print_table
from benchmarks.probes import JOBS


def runtime(bench: Bench) -> None:
    """A default run on Tiny Shakespeare; then sampling and scoring with its model."""
    text = bench.data / "tinyshakespeare/input.txt"
    run = bench.default_run(text)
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
            "mix": bench.module("probes", "mix", save_dir, few),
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
            f"validation perplexity {run['valid_perplexity']:.1f} (the network alone: "
            f"{run['network_valid_perplexity']:.1f})",
        ],
        [
            "The mixture's time against `--mix network`",
            ", ".join(f"{results['mix'][job]:.2f}× {job}" for job in JOBS),
        ],
        [
            "`sample.py -n 200`",
            f"{one:.2f} s and {results['one']['peak_mb']:.0f} MB; {one / imported:.2f} of TensorFlow's import time",
        ],
        ["50 samples against one", f"{fifty / one:.1f}× as a process, {results['calls']['ratio']:.1f}× as a call"],
        ["Scoring lines, network alone", f"{ours:,.0f} tokens a second; {ours / peer:.2f}× PyTorch's {peer:,.0f}"],
        ["Memory of `score`", f"{memory[0]:.0f} MB for 5,000 lines, {memory[1]:.0f} MB for {2 * len(lines):,}"],
    ]
    print_table(["Measure", "Result"], rows)


def growth(bench: Bench) -> None:
    """Usual jobs against far larger ones, with a default model of Tiny Shakespeare; and counting at its bound."""
    text = bench.data / "tinyshakespeare/input.txt"
    sample = partial(bench.run, sys.executable, "sample.py", "--save_dir", bench.default_run(text)["save_dir"])
    plain = ("--temperature", 1, "--mix", "network")
    start = text.read_text()[:100_000]
    jobs: dict[str, list[tuple[object, ...]]] = {
        "`--no_repeat_ngram 3`: 1,000 tokens, and 10,000": [
            (*plain, "--no_repeat_ngram", 3, "-n", tokens) for tokens in (1000, 10_000)
        ],
        "A prime of 10,000 characters, and 100,000": [("--prime", start[:size], "-n", 1) for size in (10_000, 100_000)],
        "1,000 samples of 10 tokens: without `--top_p 0.9`, and with": [
            (*plain, "-c", 1000, "-n", 10, "--top_p", share) for share in (1, 0.9)
        ],
        "A beam of 1,000, and 10,000": [("--pick", 2, "-n", 4, "-c", count) for count in (1000, 10_000)],
    }
    rows = []
    for name, flags in jobs.items():
        small, large = (sample(*each) for each in flags)
        times = large["process_seconds"] / small["process_seconds"]
        rows.append([name, f"{times:.1f}×", f"{small['peak_mb']:.0f}, and {large['peak_mb']:.0f}"])
    counted = bench.module("probes", "count")()
    rows.append(["Counting 4,000,000 random words, the worst case", "", f"{counted['peak_mb']:.0f}"])
    print_table(["Job", "Time", "Peak MB"], rows)
