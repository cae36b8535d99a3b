"""Default samples of a novel against a Markov chain's sentences and the novel's own."""

import sys

from benchmarks.fine_tuning import BASE
from benchmarks.harness import Bench, print_table


def sentences(bench: Bench) -> None:
    """Default samples of Pride and Prejudice, judged by GPT-2, against markovify."""
    book = bench.data / "books/en_pride_and_prejudice.txt"
    models = [bench.default_run(book)["save_dir"], bench.train(book, BASE)()["save_dir"]]
    sources = bench.run(sys.executable, "-m", "benchmarks.judge", book, *models, bench.rounds)["sources"]
    rows = [
        [
            name,
            f"{figures['jolt']:.1f} ({figures['jolt'] / sources['markovify']['jolt']:.2f}×)",
            f"{figures['variety']:.0f} ({figures['variety'] / sources['the book']['variety']:.2f}×)",
            f"{figures['copied']:.1%}",
            f"{figures['words']:.1f}",
        ]
        for name, figures in sources.items()
    ]
    print_table(["Source", "Jolt", "Variety", "Copied", "Words"], rows)
