"""The lines that close a run: how it went, how good the model is, a sample, and what to do next."""

import math
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from textwrap import indent
from typing import Any

from word_rnn.language_model import LanguageModel
from word_rnn.loop.run import DIVERGED, INTERRUPTED, Run
from word_rnn.messages import counted, duration, held_notes, note, warn
from word_rnn.store.earlier_runs import bytes_of_earlier_runs
from word_rnn.store.loading import EARLIER_RUNS, Found, list_checkpoints, step_of
from word_rnn.store.save_folder import SaveFolder
from word_rnn.termination import exiting_on_sigterm
from word_rnn.training.opening import suggest_the_base
from word_rnn.training.plan import Plan
from word_rnn.training.recipe import BUDGET, suitable_epochs

SAMPLE_TOKENS = 50
LATE = 1.1  # times a time limit
SHORT_RUN = 0.25  # of the epochs that suit the text
FEW_STEPS = 100


def print_closing(plan: Plan, run: Run, summary: dict[str, Any], stored: Found | None) -> None:
    if plan.settings.profile:
        note(run.profile.table())
        note(f"\n{'Function':<12}{'Compile':>10}{'Calls':>10}{'Seconds':>10}")
        for name, spent in summary["functions"].items():
            note(f"{name:<12}{spent['compile_seconds']:10.2f}{spent['calls']:10,}{spent['call_seconds']:10.2f}")
    done = f"{counted(summary['steps'], 'step')}, {counted(summary['epochs'], 'epoch')}"
    note(f"Stopped ({summary['stop_reason']}) after {done} and {duration(summary['seconds'])}.")
    if run.step_words and summary["seconds"] > LATE * 60 * (plan.settings.max_minutes or math.inf):
        note("That is over --max_minutes: starting and closing were slow, and would have left little time to train.")
    if speed := summary["words_per_second"]:
        note(
            f"Speed: {speed:,.0f} words a second, {1000 * run.step_words / speed:.1f} ms a step, "
            f"{speed * 86400 / 1e6:,.0f} million words a day."
        )
    if summary["best_step"] == 0:
        note("No validation has beaten the starting weights, so those are the ones in use, with this text's words.")
    if not stored:
        return
    note(f"Model: {summary['checkpoint']}. Logs: {summary['log_dir']}.")
    save_dir = Path(plan.settings.save_dir).expanduser()
    if size := bytes_of_earlier_runs(save_dir):
        note(f"Earlier runs take {size / 1e6:,.1f} MB in {save_dir / EARLIER_RUNS}. Delete any that you do not need.")
    _explain_perplexity(summary, "character" if plan.settings.tokenizer == "chars" else "word")
    if summary["stop_reason"] in (*BUDGET, INTERRUPTED):
        _warn_if_barely_trained(plan, summary)
    if summary["stop_reason"] == INTERRUPTED:
        note(f"To continue: {_resuming(plan.settings.save_dir)}")
    elif summary["stop_reason"] != DIVERGED:
        with held_notes():
            sample = LanguageModel(stored[0]).generate(n=SAMPLE_TOKENS, seed=plan.settings.seed)
        note(f"\nA sample:\n{indent(sample.strip(), '  | ', lambda line: True)} ...\n")
        suggest_the_base(plan)  # again, since the opening has scrolled away
        note(f"To write more: {_command('sample', '--save_dir', _quoted(plan.settings.save_dir))}")


@contextmanager
def explaining_a_stop(folder: SaveFolder | None) -> Iterator[None]:
    """Where a signal ends a run at once, this says what is left of it."""
    try:
        with exiting_on_sigterm():
            yield
    except (KeyboardInterrupt, SystemExit):
        if folder and folder.is_this_runs and (saved := list_checkpoints(folder.path)):
            note(f"Stopped. The run is saved in {folder.path} up to step {step_of(saved[0]):,}, and its model works.")
            note(f"To finish it: {_resuming(str(folder.path))}")
        elif folder:
            note(f"Stopped. Nothing new was saved, and nothing in {folder.path} is lost. Run the same command again.")
        raise


def _warn_if_barely_trained(plan: Plan, summary: dict[str, Any]) -> None:
    """The helpers alone give a fair perplexity, which would hide that."""
    epochs = suitable_epochs(len(plan.train), plan.train.new_share)
    network, counts = summary["network_valid_perplexity"], summary["ngram_valid_perplexity"]
    loses_to_counts = network and counts and network > counts
    if summary["epochs"] < SHORT_RUN * epochs and (summary["steps"] < FEW_STEPS or loses_to_counts):
        steps = f"{counted(summary['steps'], 'step')}, where this text needs about {epochs * plan.batches.per_epoch:,}"
        figure = f" Its own perplexity is {network:,.0f}, so the counts do the work." if loses_to_counts else ""
        warn(f"The network is barely trained: it has had {steps}.{figure}")
        if summary["stop_reason"] in BUDGET:
            note(f"To train on: {_resuming(plan.settings.save_dir)} --num_epochs {epochs}")


def _explain_perplexity(summary: dict[str, Any], token: str) -> None:
    if valid := summary["valid_perplexity"]:
        note(
            f"Validation perplexity: {valid:.2f}. On text that it did not train on, the model is as unsure as if it "
            f"picked each {token} from {valid:,.0f} at random. Lower is better."
        )
        if valid != summary["network_valid_perplexity"]:
            note("That is the whole model. The lines above measure its network alone.")
    if test := summary["test_perplexity"]:
        note(f"Test perplexity: {test:.2f}.")


def _resuming(save_dir: str) -> str:
    return _command("train", "--resume", "--save_dir", _quoted(save_dir))


def _command(name: str, *arguments: str) -> str:
    """In the manner in which this run was started."""
    script = Path(sys.argv[0])
    program = f"python {_quoted(str(script.with_stem(name)))}" if script.name == "train.py" else f"word-rnn {name}"
    return " ".join([program, *arguments])


def _quoted(path: str) -> str:
    return f'"{Path(path)}"' if sys.platform == "win32" else shlex.quote(path)  # cmd.exe knows no single quotes
