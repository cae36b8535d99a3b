"""What surrounds the training steps: start-up, validation, reports, and preparing the text."""

import shutil
import sys
from functools import partial

from benchmarks.harness import Bench, Figures, print_table


def default_run(bench: Bench) -> None:
    """A run on Tiny Shakespeare with no flags."""
    _report_overheads(bench.default_run(bench.data / "tinyshakespeare/input.txt"))


def reports(bench: Bench) -> None:
    """One epoch of the Penn Treebank with every report on."""
    flags = "--tokenizer whitespace --num_epochs 1 --param_stats --sample_every 250 --profile"
    _report_overheads(bench.train(bench.data / "ptb", flags)())


def _report_overheads(run: Figures) -> None:
    profile = run["profile"]
    start = profile["initialization"] - profile["initialization/import_tensorflow"] + profile["before_training"]
    start += run["functions"]["train"]["compile_seconds"]
    measuring = sum(seconds for name, seconds in profile.items() if name.endswith(("/Validate", "fit_mixture")))
    rows = [
        ["Start to the second step, beyond importing TensorFlow", f"{start:.1f} s"],
        ["Training steps' share of the epochs", f"{profile['training/epoch/train'] / profile['training/epoch']:.1%}"],
        ["Validation, testing and fitting the mixture, of the process", f"{measuring / run['process_seconds']:.1%}"],
        ["Peak memory", f"{run['peak_mb']:,.0f} MB"],
    ]
    print_table(["Measure", "Result"], rows)


def preparation(bench: Bench) -> None:
    """From files to ids, at 50 and 500 MB. The text is a novel, repeated."""
    novel = (bench.data / "books/en_pride_and_prejudice.txt").read_text("utf-8-sig")
    path = bench.scratch / "large.txt"
    rows = []
    for form, text in (("lines", novel.encode()), ("one line", novel.replace("\n", " ").encode())):
        for megabytes in (50, 500):
            with path.open("wb") as file:
                file.writelines([text] * round(megabytes * 1e6 / len(text)))
            for tokenizer in ("whitespace", "words"):
                prepare = partial(bench.run, sys.executable, "-m", "benchmarks.probes", "prepare", path, tokenizer)
                first = prepare()
                second = prepare()
                speed = path.stat().st_size / 1e6 / first["seconds"]
                memory = first["peak_mb"]
                rows.append(
                    [f"{megabytes} MB, {form}", tokenizer, f"{speed:.1f}", f"{memory:.0f}", f"{second['seconds']:.1f}"]
                )
                shutil.rmtree(bench.scratch / "cache")
    print_table(["Text", "Tokenizer", "MB a second", "Peak MB", "Seconds from the cache"], rows)
