"""Perplexity for the time spent. These runs are long, so each is made once."""

from benchmarks.harness import Bench, Contestant, print_table

PTB = "--tokenizer whitespace"


def epochs(bench: Bench) -> None:
    """The Penn Treebank with the default preset: sampled against exact softmax, and three epochs."""
    flags = ["--num_epochs 1", "--num_epochs 1 --softmax full", "--num_epochs 3"]
    _report(bench, {name: bench.train(bench.data / "ptb", f"{PTB} {name}") for name in flags})


def race(bench: Bench) -> None:
    """Whole-process time to validation perplexity 110, against the settings of PyTorch's example."""
    ptb = bench.data / "ptb"
    peer = bench.module("peers.torch_example", ptb / "ptb.train.txt", ptb / "ptb.valid.txt", 110)
    results = bench.in_turns(
        {"word_rnn --num_epochs 1": bench.train(ptb, f"{PTB} --num_epochs 1"), "PyTorch example": peer}, 1
    )
    ours = next(iter(results.values()))["process_seconds"]
    rows = [
        [
            name,
            f"{run['epochs']:g}",
            f"{run['valid_perplexity']:.1f}",
            f"{run['process_seconds']:.0f}",
            f"{run['process_seconds'] / ours:.1f}×",
        ]
        for name, run in results.items()
    ]
    print_table(["Program", "Epochs", "Validation perplexity", "Seconds", "Time against ours"], rows)


def quarter_hour(bench: Bench) -> None:
    """The Penn Treebank in 15 minutes."""
    flags = "--preset medium --max_minutes 15"
    _report(bench, {flags: bench.train(bench.data / "ptb", f"{PTB} {flags}")})


def hour(bench: Bench) -> None:
    """The Penn Treebank in 60 minutes."""
    flags = "--preset large --max_minutes 60"
    _report(bench, {flags: bench.train(bench.data / "ptb", f"{PTB} {flags}")})


def books(bench: Bench) -> None:
    """Each book, with no flags."""
    _report(bench, {path.name: bench.train(path) for path in sorted((bench.data / "books").iterdir())})


def _report(bench: Bench, contestants: dict[str, Contestant]) -> None:
    rows = []
    for name, run in bench.in_turns(contestants, 1).items():
        perplexities = [f"{run[key]:.1f}" if run[key] else "" for key in ("valid_perplexity", "test_perplexity")]
        rows.append(
            [
                f"`{name}`",
                f"{run['corpus_words']:,}",
                f"{run['epochs']:.3g}",
                *perplexities,
                f"{run['process_seconds']:.0f}",
            ]
        )
    print_table(["Run", "Training tokens", "Epochs", "Validation", "Test", "Seconds"], rows)
