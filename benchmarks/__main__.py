"""Runs word_rnn and its peers in turns, and prints the tables of docs/performance.md. Linux only."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import exports, fine_tuning, keyboard, large_files, main_job, privacy, quality, sentences, speed, voices
from benchmarks.harness import Bench

USUAL = [
    main_job.main_job,
    fine_tuning.fine_tuning,
    fine_tuning.grammar,
    sentences.sentences,
    privacy.privacy,
    voices.blends,
    voices.labels,
    keyboard.keyboard,
    exports.exports,
    quality.epochs,
    speed.sampled,
    speed.exact,
    speed.kernels,
    large_files.scoring,
]
LONG = [quality.race, quality.books, quality.quarter_hour]
SECTIONS = {section.__name__: section for section in USUAL + LONG}


def main() -> None:
    listing = "\n".join(f"  {name:<14}{section.__doc__}" for name, section in SECTIONS.items())
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog=f"sections:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("sections", nargs="*", help="default: all but the last three, which are long")
    parser.add_argument("--data", type=Path, default=Path("data"), help="holds the corpora of data/README.md")
    parser.add_argument("--torch_python", default=".peers/bin/python", help="a Python with PyTorch and transformers")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - SECTIONS.keys():
        parser.error(f"no such section: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.data.resolve(), Path(scratch), arguments.torch_python, arguments.rounds)
        for section in [SECTIONS[name] for name in arguments.sections] or USUAL:
            print(f"### {section.__name__}: {section.__doc__}\n", flush=True)
            section(bench)


main()
