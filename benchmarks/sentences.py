"""Default samples of a novel against a Markov chain's sentences and the novel's own."""

import sys

from benchmarks.harness import Bench, print_table


def sentences(bench: Bench) -> None:
    """Default samples of Pride and Prejudice, judged by GPT-2, against markovify."""
    book = bench.data / "books/en_pride_and_prejudice.txt"
    save_dir = bench.default_run(book)["save_dir"]
    judged = bench.run(sys.executable, "-m", "benchmarks.judge", save_dir, book, bench.rounds)
    peer = judged["markovify"]
    rows = []
    for name in ("the book", "markovify", "word_rnn, no flags", "word_rnn --temperature 1"):
        figures = judged[name]
        rows.append(
            [
                name,
                f"{figures['oddness']:.0f} ({figures['oddness'] / peer['oddness']:.2f}×)",
                f"{figures['variety']:.0f} ({figures['variety'] / peer['variety']:.2f}×)",
                f"{figures['copied']:.1%}",
                f"{figures['open']:.1%}" if "open" in figures else "",
            ]
        )
    print_table(["Source", "Oddness", "Variety", "Copied", "Samples left open"], rows)
