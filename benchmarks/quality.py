"""Perplexity for the time spent. The long runs are made once."""

import shutil
from functools import partial

from benchmarks.harness import Bench, Contestant, print_table

PTB = "--tokenizer whitespace"
RACE_GOAL = 110
RACERS = {"the mixture": "--max_steps 125", "the network alone": "--num_epochs 1 --mix network"}


def epochs(bench: Bench) -> None:
    """The Penn Treebank with the default preset, for one epoch and for three."""
    flags = ["--num_epochs 1", "--num_epochs 3"]
    _report(bench, {name: bench.train(bench.data / "ptb", f"{PTB} {name}") for name in flags})


def race(bench: Bench) -> None:
    """Whole-process time to validation perplexity 110, against the settings of PyTorch's example."""
    folder = bench.scratch / "race"  # without the test text, which the peer does not read either
    folder.mkdir(exist_ok=True)
    texts = [shutil.copyfile(bench.data / "ptb" / name, folder / name) for name in ("ptb.train.txt", "ptb.valid.txt")]
    ours = {f"word_rnn, {name}: `{flags}`": bench.train(folder, f"{PTB} {flags}") for name, flags in RACERS.items()}
    results = bench.in_turns(ours)
    peer = bench.module("peers.torch_example", *texts, RACE_GOAL)()
    rows = []
    for name, run in (results | {"PyTorch's example": peer}).items():
        seconds = run["process_seconds"]
        lead = f"{peer['process_seconds'] / seconds:.1f}×" if run["valid_perplexity"] <= RACE_GOAL else "not there"
        rows.append([name, f"{run['epochs']:.2g}", f"{run['valid_perplexity']:.1f}", f"{seconds:.0f}", lead])
    print_table(["Program", "Epochs", "Validation perplexity", "Seconds", "Lead"], rows)


def quarter_hour(bench: Bench) -> None:
    """The Penn Treebank in 15 minutes."""
    flags = "--preset medium --max_minutes 15"
    _report(bench, {flags: bench.train(bench.data / "ptb", f"{PTB} {flags}")})


def books(bench: Bench) -> None:
    """Each book and Tiny Shakespeare, with no flags."""
    paths = [*sorted((bench.data / "books").iterdir()), bench.data / "tinyshakespeare/input.txt"]
    _report(bench, {path.name: partial(bench.default_run, path) for path in paths})


def _report(bench: Bench, contestants: dict[str, Contestant]) -> None:
    """Test perplexities where there is a test text, and else those of validation."""
    rows = []
    for name, run in bench.in_turns(contestants, 1).items():
        split = "test" if run["test_perplexity"] else "valid"
        perplexities = [f"{run[f'{source}{split}_perplexity']:.1f}" for source in ("ngram_", "network_", "")]
        sizes = [f"{run['corpus_words']:,}", f"{run['epochs']:.3g}"]
        rows.append([f"`{name}`", *sizes, split, *perplexities, f"{run['process_seconds']:.0f}"])
    print_table(["Run", "Training tokens", "Epochs", "Text", "Counts", "Network", "Mixture", "Seconds"], rows)
