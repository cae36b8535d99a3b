"""A resumed run: it goes on with the same text, from the latest checkpoint, as if it had never stopped."""

from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from word_rnn.data.corpus import TokenStream
from word_rnn.data.preparing import Splits
from word_rnn.loop.progress import Progress
from word_rnn.loop.run import Run
from word_rnn.messages import DamagedModelError, WordRnnError, note
from word_rnn.model import Arrays, Model
from word_rnn.network import Architecture
from word_rnn.options import options_of
from word_rnn.store.loading import best_up_to, list_checkpoints, load_checkpoint
from word_rnn.store.record import Checkpoint, Record
from word_rnn.tokens.vocabulary import Vocabulary
from word_rnn.train_settings import TrainSettings
from word_rnn.training.recipe import BUDGET
from word_rnn.training.starts.command import Command
from word_rnn.training.starts.inheriting import fixed_by_run, inherited_settings, refuse_contradictions


@dataclass(frozen=True)
class ResumedRun:
    settings: TrainSettings
    splits: Splits
    checkpoint: Checkpoint
    path: Path
    is_in_place: bool  # the save folder is that of the run
    best: Checkpoint | None  # of the run, as far as that is still whole
    damaged: list[Path]  # the run's checkpoints that had to be passed over

    @property
    def model(self) -> Model:
        return self.checkpoint.model

    @property
    def vocabulary(self) -> Vocabulary:
        return self.model.vocabulary

    @property
    def known_words(self) -> int:
        return self.checkpoint.record.known_words

    def weights(self, architecture: Architecture, train: TokenStream) -> Arrays:
        return self.model.weights

    def progress(self, steps_per_epoch: int, tokens: int) -> Progress:
        record = self.checkpoint.record
        if "steps_per_epoch" in record.progress:
            saved = Progress(**record.progress)
        else:  # the original recorded only a step
            step = self.checkpoint.step
            words = record.settings.get("batch_size", 50) * record.settings.get("seq_length", 25)
            per_epoch = max(1, tokens // words)
            saved = Progress(per_epoch, step, *divmod(step, per_epoch), words=step * words)
        return replace(
            saved,
            steps_per_epoch=steps_per_epoch,
            position=saved.position * steps_per_epoch // saved.steps_per_epoch,  # the same place, in other batches
            resumed_from=str(self.path),
            stop_reason=None,
        )


def resume(command: Command, source: Path) -> ResumedRun:
    try:
        checkpoint, path = load_checkpoint(source, latest=True, for_training=True)
    except DamagedModelError:  # perhaps only every training state is, and the model can go on without one
        checkpoint, path = load_checkpoint(source, latest=True)
    settings = inherited_settings(command, checkpoint, source)
    refuse_contradictions(command.given, fixed_by_run(checkpoint), source)
    splits = command.read(settings, checkpoint, same_text=True)
    if not _is_same_text(checkpoint, splits):
        named = {**command.given, "data_dir": " ".join(map(str, splits.paths))}
        flags = [f"--{name} {named[name]}" for name in ("data_dir", "input_encoding", "column") if name in named]
        raise WordRnnError(
            f"The text of {' '.join(flags)} is not what the run in "
            f"{source} was trained on: it has changed, or an earlier release misread it (word-rnn text shows how it "
            f"is read now). To train that model further on it, use --init_from {source} instead of --resume."
        )
    newest = [found.resolve() for found in list_checkpoints(command.save_dir)[:1]]
    is_in_place = source.resolve() == command.save_dir.resolve() or path.resolve() in newest
    return ResumedRun(settings, splits, checkpoint, path, is_in_place, *best_up_to(checkpoint, path))


def has_the_text_of(command: Command, source: Path) -> bool:
    """Whether the command's text is what that model's run was trained on."""
    checkpoint, _ = load_checkpoint(source, latest=True, needs_facts=False)
    settings = inherited_settings(command, checkpoint, source)
    if settings.label_by != checkpoint.model.rules.label_by:
        return False
    with suppress(WordRnnError):  # the old rules need not suit another text, which may lack their column
        return _is_same_text(checkpoint, command.read(settings, checkpoint, same_text=True))
    return False


def _is_same_text(checkpoint: Checkpoint, splits: Splits) -> bool:
    if checkpoint.record.corpus is None:  # the original kept nothing of its corpus but the words
        return set(splits.train.text.words) == set(checkpoint.model.vocabulary.words)
    return checkpoint.record.corpus == splits.fingerprint


def stop_if_finished(run: Run, record: Record, settings: TrainSettings) -> None:
    """A flag that ended the run before still does, unless it or a limit has changed since."""
    reason = run.budget.reached(run.progress)
    earlier_reason = record.progress.get("stop_reason") or ""
    changed = {name for name, value in asdict(settings).items() if value != record.settings.get(name)}
    if not reason and earlier_reason in options_of(TrainSettings) and changed.isdisjoint([earlier_reason, *BUDGET]):
        reason = earlier_reason
    if reason:
        note(f"This run has already reached its --{reason}, so it is finished. Give a higher limit to go on.")
        run.stop(reason)
