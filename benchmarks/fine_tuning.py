"""What starting from the English base gains, and what it costs."""

import re
import sys
from pathlib import Path

from benchmarks.harness import Bench, Figures, print_table

BASE = "--base english"


def fine_tuning(bench: Bench) -> None:
    """Pride and Prejudice, whole and 3,000 words of it: from scratch, and from the base."""
    texts = {name: bench.data / "fine_tuning" / name for name in ("pride", "pride-3k")}
    texts["pride-3k, curly quotes"] = _with_curly_quotes(texts["pride-3k"], bench.scratch / "curly")
    rows = []
    for name, text in texts.items():
        runs = bench.in_turns({"scratch": bench.train(text), "tuned": bench.train(text, BASE)}, 1)
        scratch, tuned = runs["scratch"], runs["tuned"]
        models = [["--save_dir", scratch["save_dir"]], BASE.split(), ["--save_dir", tuned["save_dir"]]]
        bits = [f"{_evaluate(bench, text / 'test.txt', model)['bits_per_character']:.3f}" for model in models]
        seconds = [f"{run['process_seconds']:.0f}" for run in (scratch, tuned)]
        rows.append([f"`{name}`", *bits, *seconds, f"{tuned['process_seconds'] / scratch['process_seconds']:.2f}×"])
    print_table(
        ["Text", "From scratch", "Base alone", "Fine-tuned", "Seconds from scratch", "Fine-tuned", "Ratio"], rows
    )


def _evaluate(bench: Bench, text: Path, model: list[str]) -> Figures:
    return bench.run(sys.executable, "-m", "word_rnn", "eval", text, "--json", *model)


def _with_curly_quotes(source: Path, copy: Path) -> Path:
    """As a word processor curls them: a quote opens after white space, and closes anywhere else."""
    copy.mkdir()
    for path in source.iterdir():
        text = re.sub(r'(?<!\S)"', "“", path.read_text("utf-8"))
        text = re.sub(r"(?<![^\s“])'", "‘", text)
        (copy / path.name).write_text(text.replace('"', "”").replace("'", "’"), "utf-8")
    return copy
