"""The lines that close a run: how it went, how good the model is, a sample, and what to do next."""

import shlex
import sys
from pathlib import Path
from textwrap import indent
from typing import Any

from word_rnn.language_model import load
from word_rnn.loop.run import DIVERGED, INTERRUPTED, Run
from word_rnn.messages import held_notes, note
from word_rnn.training.plan import Plan
from word_rnn.training.reports.console import duration, epochs

SAMPLE_TOKENS = 50


def print_closing(plan: Plan, run: Run, summary: dict[str, Any]) -> None:
    if plan.settings.profile:
        note(run.profile.table())
        note(f"\n{'Function':<12}{'Compile':>10}{'Calls':>10}{'Seconds':>10}")
        for name, spent in summary["functions"].items():
            note(f"{name:<12}{spent['compile_seconds']:10.2f}{spent['calls']:10,}{spent['call_seconds']:10.2f}")
    done = f"{summary['steps']:,} steps, {epochs(summary['epochs'])}"
    note(f"Stopped ({summary['stop_reason']}) after {done} and {duration(summary['seconds'])}.")
    if speed := summary["words_per_second"]:
        note(
            f"Speed: {speed:,.0f} words a second, {1000 * run.step_words / speed:.1f} ms a step, "
            f"{speed * 86400 / 1e6:,.0f} million words a day."
        )
    if summary["best_step"] == 0:
        note("No validation has beaten the starting weights, so those are the ones in use, with this text's words.")
    if not summary["checkpoint"]:
        return
    note(f"Model: {summary['checkpoint']}. Logs: {summary['log_dir']}.")
    _explain_perplexity(summary, "character" if plan.settings.tokenizer == "chars" else "word")
    if summary["stop_reason"] == INTERRUPTED:
        note(f"To continue: {_command('train', '--resume', '--save_dir', _quoted(plan.settings.save_dir))}")
    elif summary["stop_reason"] != DIVERGED:
        with held_notes():
            sample = load(summary["checkpoint"]).generate(n=SAMPLE_TOKENS, seed=plan.settings.seed)
        note(f"\nA sample:\n{indent(sample.strip(), '  | ', lambda line: True)} ...\n")
        note(f"To write more: {_command('sample', '--save_dir', _quoted(plan.settings.save_dir))}")


def _explain_perplexity(summary: dict[str, Any], token: str) -> None:
    if valid := summary["valid_perplexity"]:
        note(
            f"Validation perplexity: {valid:.2f}. On text that it did not train on, the model is as unsure as if it "
            f"picked each {token} from {valid:,.0f} at random. Lower is better."
        )
        if valid != summary["network_valid_perplexity"]:
            note("That is the whole model. The lines above measure its network alone, without its helpers.")
    if test := summary["test_perplexity"]:
        note(f"Test perplexity: {test:.2f}.")


def _command(name: str, *arguments: str) -> str:
    """In the manner in which this run was started."""
    script = Path(sys.argv[0])
    program = f"python {_quoted(str(script.with_stem(name)))}" if script.name == "train.py" else f"word-rnn {name}"
    return " ".join([program, *arguments])


def _quoted(path: str) -> str:
    return f'"{Path(path)}"' if sys.platform == "win32" else shlex.quote(path)  # cmd.exe knows no single quotes
