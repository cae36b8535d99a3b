"""What starting from the English base gains, and what it costs."""

import re
import sys
from pathlib import Path
from statistics import fmean

import word_rnn
from benchmarks.harness import Bench, print_table

BASE = "--base english"


def fine_tuning(bench: Bench) -> None:
    """Bits a character on a blog, a novel and messages: from scratch, from the base, and from GPT-2."""
    texts = {name: bench.data / name for name in ("modern/blog", "fine_tuning/pride", "fine_tuning/pride-3k")}
    texts["the same, curly quotes"] = _with_curly_quotes(texts["fine_tuning/pride-3k"], bench.scratch / "curly")
    rows = []
    for name, text in texts.items():
        test = text / "test.txt"
        runs = bench.in_turns({"scratch": bench.train(text), "tuned": bench.train(text, BASE)}, 1).values()
        bits = [_bits(bench, test, "--save_dir", run["save_dir"]) for run in runs]
        seconds = [f"{run['process_seconds']:.0f}" for run in runs]
        rows.append([name, *bits, *_untuned_bits(bench, test), *seconds])
    rows.append(["modern/messages.txt", "", "", *_untuned_bits(bench, bench.data / "modern/messages.txt"), "", ""])
    print_table(["Text", "From scratch", "Fine-tuned", "The base", "GPT-2", "Seconds from scratch", "To tune"], rows)


def grammar(bench: Bench) -> None:
    """The share of BLiMP's minimal pairs that the base gets right, and that GPT-2 does."""
    base = word_rnn.load(base="english")
    rows = []
    for path in sorted((bench.data / "blimp").glob("*.jsonl")):
        pairs = base.score_table(path, "sentence_good", against="sentence_bad")
        wins = fmean(pair.outcome == "win" for pair in pairs)
        rows.append([path.stem, f"{wins:.1%}", f"{_gpt2(bench, path):.1%}"])
    print_table(["Set", "The base", "GPT-2"], rows)


def _untuned_bits(bench: Bench, text: Path) -> list[str]:
    return [_bits(bench, text, *BASE.split()), f"{_gpt2(bench, text):.3f}"]


def _bits(bench: Bench, text: Path, *model: object) -> str:
    figures = bench.run(sys.executable, "-m", "word_rnn", "eval", text, "--json", *model)
    return f"{figures['bits_per_character']:.3f}"


def _gpt2(bench: Bench, path: Path) -> float:
    return float(bench.module("peers.torch_gpt2", path)()["figure"])


def _with_curly_quotes(source: Path, copy: Path) -> Path:
    """As a word processor curls them: a quote opens after white space, and closes anywhere else."""
    copy.mkdir()
    for path in source.iterdir():
        text = re.sub(r'(?<!\S)"', "“", path.read_text("utf-8"))
        text = re.sub(r"(?<![^\s“])'", "‘", text)
        (copy / path.name).write_text(text.replace('"', "”").replace("'", "’"), "utf-8")
    return copy
