"""What a run takes from an earlier one: its checkpoint, its settings, its place and its best model."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from word_rnn.data.preparing import Splits
from word_rnn.loop.progress import Progress
from word_rnn.loop.run import Run
from word_rnn.messages import DamagedModelError, WordRnnError, note, warn
from word_rnn.options import as_setting, checked_values, options_of, paths_in
from word_rnn.store.checkpoint import Checkpoint, Record, read_checkpoint
from word_rnn.store.loading import BASES, best_first, holds_model, list_checkpoints, load_checkpoint, step_of
from word_rnn.train_settings import TrainSettings
from word_rnn.training.recipe import BUDGET, DERIVED_FROM, PRESETS, overlay

# These belong to one command, not to the run that it continues.
_NOT_INHERITED = {"save_dir", "init_from", "resume", "device", "gpu_mem", "threads", "quiet", "profile", "run_name"}


@dataclass(frozen=True)
class Earlier:
    """The checkpoint that a run starts from."""

    checkpoint: Checkpoint
    path: Path
    is_continued: bool = False  # on the same text; otherwise it is fine-tuned
    is_in_place: bool = False  # it is continued, and the save folder is its run's
    best: Checkpoint | None = None  # of the run that is continued
    damaged: list[Path] = field(default_factory=list)  # those of that run that had to be passed over


def source_of(asked: TrainSettings) -> Path | None:
    """The model to start from. `--resume` beats `--base` and `--init_from` once the new run has saved."""
    save_dir = Path(asked.save_dir).expanduser()
    if asked.base and asked.init_from:
        raise WordRnnError("--base and --init_from each name a model to start from. Leave one out.")
    start = BASES[asked.base] if asked.base else asked.init_from
    if start and not (asked.resume and list_checkpoints(save_dir)):
        return Path(start).expanduser()
    return save_dir if asked.resume and holds_model(save_dir) else None


def require_a_run_or_a_text(asked: TrainSettings, has_texts: bool) -> None:
    """With neither, `--resume` would start a run on the demo text, which is never what it means."""
    has_text = has_texts or asked.data_dir or asked.init_from
    if asked.resume and not has_text and not holds_model(Path(asked.save_dir).expanduser()):
        raise WordRnnError(f"There is no run to resume in {asked.save_dir}. Check --save_dir, or name a text to learn.")


def load_latest(source: Path) -> tuple[Checkpoint, Path]:
    try:
        return load_checkpoint(source, latest=True, for_training=True)
    except DamagedModelError:  # perhaps only every training state is, and the model can go on without one
        return load_checkpoint(source, latest=True)


def fixed_by_model(checkpoint: Checkpoint) -> dict[str, Any]:
    shape = asdict(checkpoint.model.architecture)
    del shape["vocab_size"]
    saved = checkpoint.record.settings
    return shape | {"tokenizer": checkpoint.model.tokenizer.name, "preset": saved["preset"], "base": saved.get("base")}


def fixed_by_run(checkpoint: Checkpoint) -> dict[str, Any]:
    """What fine-tuning may change, but going on with the same text may not."""
    saved = checkpoint.record.settings
    rules = checkpoint.model.rules
    fixed = {name: saved[name] for name in ("vocab_size", "min_count", "valid_fraction", "raw", "mix") if name in saved}
    return fixed | {"layout": rules.layout, "lowercase": rules.lowercase, "strip_punctuation": rules.strip_punctuation}


def refuse_contradictions(given: Mapping[str, Any], fixed: Mapping[str, Any], source: Path) -> None:
    for name, value in fixed.items():
        if given.get(name, value) not in (value, "auto"):
            flag = {"True": f"--{name}", "False": f"--no_{name}"}.get(str(given[name]), f"--{name} {given[name]}")
            raise WordRnnError(f"{flag} contradicts {describe_source(source)}, which has {value}. Leave it out.")


def describe_source(source: Path) -> str:
    return next((f"the {name.title()} base" for name in BASES if BASES[name] == source), f"the model in {source}")


def continued_settings(checkpoint: Checkpoint, given: Mapping[str, Any]) -> TrainSettings:
    """The run's own, under the flags of this command. A derived value follows what it was derived from."""
    record = checkpoint.record
    inherited = options_of(TrainSettings).keys() - _NOT_INHERITED
    saved = checked_values(TrainSettings, {name: record.settings[name] for name in inherited & record.settings.keys()})
    changed = {name for name, value in given.items() if value != saved.get(name)}
    for name, sources in DERIVED_FROM.items():
        if name not in record.given and changed.intersection(sources):
            saved.pop(name, None)
    named = [path.resolve() for path in paths_in(given.get("data_dir", []))]
    if named and as_setting(named) != saved.get("data_dir"):
        saved.pop("input_encoding", None)
    if "schedule" in record.given:  # so that no other flag implies another
        given = {"schedule": saved["schedule"], **given}
    return overlay(PRESETS[saved["preset"]] | saved | fixed_by_model(checkpoint), given)


def is_same_text(checkpoint: Checkpoint, splits: Splits) -> bool:
    if checkpoint.record.corpus is None:  # the original kept nothing of its corpus but the words
        return set(splits.train.text.words) == set(checkpoint.model.vocabulary.words)
    return checkpoint.record.corpus == splits.fingerprint


def to_continue(checkpoint: Checkpoint, path: Path, source: Path, save_dir: Path) -> Earlier:
    """Finds the best checkpoint of the run that is still whole, since that is the one to beat."""
    newest = [found.resolve() for found in list_checkpoints(save_dir)[:1]]
    is_in_place = source.resolve() == save_dir.resolve() or path.resolve() in newest
    others = list_checkpoints(path.parent)
    damaged = [other for other in others if step_of(other) > checkpoint.step]
    best = checkpoint if checkpoint.record.progress.get("best_step") == checkpoint.step else None
    for other in best_first([other for other in others if step_of(other) <= checkpoint.step and not best]):
        try:
            candidate = read_checkpoint(other)
        except DamagedModelError:
            damaged.append(other)
            continue
        if candidate.record.valid_cost is not None and candidate.record.run == checkpoint.record.run:
            best = candidate
            with suppress(DamagedModelError):  # without its optimiser's state it is still the best model
                best = read_checkpoint(other, for_training=True)
            break
    return Earlier(checkpoint, path, True, is_in_place, best, damaged)


def continued_progress(earlier: Earlier, steps_per_epoch: int, tokens: int) -> Progress:
    record = earlier.checkpoint.record
    if "steps_per_epoch" in record.progress:
        saved = Progress(**record.progress)
    else:  # the original recorded only a step
        step = earlier.checkpoint.step
        words = record.settings.get("batch_size", 50) * record.settings.get("seq_length", 25)
        per_epoch = max(1, tokens // words)
        saved = Progress(per_epoch, step, *divmod(step, per_epoch), words=step * words)
    best_step = earlier.best.step if earlier.best else None
    if best_step != saved.best_step:
        instead = f"step {best_step:,}" if earlier.best else "the next that is validated"
        warn(f"The best checkpoint, of step {saved.best_step}, is lost or damaged. The best is now {instead}.")
    return replace(
        saved,
        steps_per_epoch=steps_per_epoch,
        position=saved.position * steps_per_epoch // saved.steps_per_epoch,  # the same place, in other batches
        best_cost=earlier.best.record.valid_cost if earlier.best else None,
        best_step=best_step,
        resumed_from=str(earlier.path),
        stop_reason=None,
    )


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
