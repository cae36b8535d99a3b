"""What surrounds the training steps: start-up, validation, reports, and preparing the text."""

import shutil
import sys
from functools import partial

from benchmarks.harness import Bench, Figures, print_table


def reports(bench: Bench) -> None:
    """One epoch of the Penn Treebank with every report on."""
    flags = "--tokenizer whitespace --num_epochs 1 --param_stats --sample_every 250 --profile"
    ours = bench.train(bench.data / "ptb", flags)

    def shares() -> Figures:
        run = ours()
        profile = run["profile"]
        start = profile["initialization"] - profile["initialization/import_tensorflow"] + profile["before_training"]
        return run | {
            "start": start + run["functions"]["train"]["compile_seconds"],
            "steps": profile["training/epoch/train"] / profile["training/epoch"],
            "validation": profile["training/after_epoch/Validate"] / profile["training"],
        }

    run = bench.in_turns({"every report": shares})["every report"]
    rows = [
        ["Start to the end of step 1, with a validation, beyond the import", f"{run['start']:.1f} s"],
        ["Training steps' share of `training/epoch`", f"{run['steps']:.1%}"],
        ["Validation and test's share of `training`", f"{run['validation']:.1%}"],
    ]
    print_table(["Measure", "Result"], rows)


def preparation(bench: Bench) -> None:
    """From files to ids, at 50 and 500 MB. The text is a novel, repeated."""
    novel = (bench.data / "books/en_pride_and_prejudice.txt").read_text("utf-8-sig")
    path, rows = bench.scratch / "large.txt", []
    for form, text in (("lines", novel.encode()), ("one line", novel.replace("\n", " ").encode())):
        for megabytes in (50, 500):
            with path.open("wb") as file:
                file.writelines([text] * round(megabytes * 1e6 / len(text)))
            for tokenizer in ("whitespace", "words"):
                prepare = partial(bench.run, sys.executable, "-m", "benchmarks.probes", "prepare", path, tokenizer)
                first, second = prepare(), prepare()
                speed, memory = path.stat().st_size / 1e6 / first["seconds"], first["peak_mb"]
                rows.append(
                    [f"{megabytes} MB, {form}", tokenizer, f"{speed:.1f}", f"{memory:.0f}", f"{second['seconds']:.1f}"]
                )
                shutil.rmtree(bench.scratch / "cache")
    print_table(["Text", "Tokenizer", "MB a second", "Peak MB", "Seconds from the cache"], rows)
