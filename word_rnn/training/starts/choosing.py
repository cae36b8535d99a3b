"""Says how a run starts."""

from pathlib import Path

from word_rnn.messages import WordRnnError
from word_rnn.store.loading import BASES, holds_model, list_checkpoints
from word_rnn.training.starts.command import Command
from word_rnn.training.starts.from_a_model import RunFromAModel, start_from_a_model
from word_rnn.training.starts.new import NewRun, start_new
from word_rnn.training.starts.resumed import ResumedRun, has_the_text_of, resume

Start = NewRun | ResumedRun | RunFromAModel


def choose_start(command: Command) -> Start:
    source = _source_of(command)
    if source is None:
        return start_new(command)
    if command.asked.resume and source == command.save_dir:
        return resume(command, source)
    if source not in BASES.values() and has_the_text_of(command, source):  # --init_from, on the model's own text
        return resume(command, source)
    return start_from_a_model(command, source)


def require_a_run_or_a_text(command: Command) -> None:
    """With neither, `--resume` would start a run on the demo text, which is never what it means."""
    asked = command.asked
    if asked.resume and not (command.names_a_text or asked.init_from or holds_model(command.save_dir)):
        raise WordRnnError(f"There is no run to resume in {asked.save_dir}. Check --save_dir, or name a text to learn.")


def _source_of(command: Command) -> Path | None:
    """The model to start from. `--resume` beats `--base` and `--init_from` once the new run has saved."""
    asked = command.asked
    if asked.base and asked.init_from:
        raise WordRnnError("--base and --init_from each name a model to start from. Leave one out.")
    named = BASES[asked.base] if asked.base else asked.init_from
    if named and not (asked.resume and list_checkpoints(command.save_dir)):
        return Path(named).expanduser()
    return command.save_dir if asked.resume and holds_model(command.save_dir) else None
