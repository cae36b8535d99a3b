"""Where a run starts from, and what that means for its settings."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from enum import Enum
from pathlib import Path
from typing import Any

from word_rnn.config import TrainSettings
from word_rnn.errors import WordRnnError
from word_rnn.messages import note
from word_rnn.options import checked_values, options_of
from word_rnn.presets import PRESETS, implied_by
from word_rnn.store.checkpoint import Checkpoint
from word_rnn.store.legacy import is_legacy
from word_rnn.store.loading import list_checkpoints, load_checkpoint
from word_rnn.text.cache import cache_folder
from word_rnn.text.reading import Splits, read_splits
from word_rnn.text.sources import ORIGINAL_DEFAULT, Sources, find_sources, write_python_reference
from word_rnn.text.tokenizers import TOKENIZERS

BUDGET = ("num_epochs", "max_steps", "max_minutes")
# These belong to one command, not to the run that it continues.
_NOT_INHERITED = ("save_dir", "init_from", "resume", "device", "gpu_mem", "threads", "quiet", "profile")
_FIXED_BY_CORPUS = ("vocab_size", "min_count", "valid_fraction")


class Start(Enum):
    FRESH = "fresh"
    CONTINUE = "continue"
    FINE_TUNE = "fine-tune"


@dataclass(frozen=True)
class Origin:
    start: Start
    settings: TrainSettings
    sources: Sources
    splits: Splits
    checkpoint: Checkpoint | None = None
    path: Path | None = None  # of the checkpoint
    in_place: bool = False  # whether it continues the run that owns the save folder


def find_origin(given: Mapping[str, Any]) -> Origin:
    """`given` has only the options that the user named."""
    asked = TrainSettings(**given)
    save_dir = Path(asked.save_dir)
    resuming = asked.resume and bool(list_checkpoints(save_dir) or (is_legacy(save_dir) and not asked.init_from))
    if not resuming and not asked.init_from:
        return _read(Start.FRESH, _overlay(PRESETS[asked.preset], given))
    source = save_dir if resuming else Path(str(asked.init_from))
    checkpoint, path = load_checkpoint(source, latest=True, for_training=resuming)
    fixed = _fixed_by_model(checkpoint)
    _refuse_contradictions(given, fixed, source)
    continued = _read(Start.CONTINUE, _continued_settings(checkpoint, fixed, given))
    if _is_same_corpus(checkpoint, continued.splits):
        saved = checkpoint.record.settings
        _refuse_contradictions(given, {name: saved[name] for name in _FIXED_BY_CORPUS if name in saved}, source)
        if not checkpoint.training_state:
            checkpoint, path = load_checkpoint(source, latest=True, for_training=True)
        newest = [found.resolve() for found in list_checkpoints(save_dir)[:1]]
        in_place = source.resolve() == save_dir.resolve() or path.resolve() in newest
        return replace(continued, checkpoint=checkpoint, path=path, in_place=in_place)
    if resuming:
        raise WordRnnError(
            f"The text in {continued.settings.data_dir} is not what the run in {source} was trained on. "
            f"To train that model further on this text, use --init_from {source} instead of --resume."
        )
    checkpoint, path = load_checkpoint(source)
    text = {name: getattr(continued.settings, name) for name in ("data_dir", "input_encoding")}
    tuned = _read(Start.FINE_TUNE, _overlay(PRESETS[fixed["preset"]] | fixed | text, given))
    return replace(tuned, checkpoint=checkpoint, path=path)


def _overlay(base: Mapping[str, Any], given: Mapping[str, Any]) -> TrainSettings:
    """A new limit replaces all earlier ones: one that was left would end the run first."""
    if any(name in given for name in BUDGET):
        base = {name: value for name, value in base.items() if name not in BUDGET}
    return TrainSettings(**{**base, **implied_by(given), **given})


def _read(start: Start, settings: TrainSettings) -> Origin:
    if settings.data_dir is not None:
        data = Path(settings.data_dir).expanduser()
    elif (ORIGINAL_DEFAULT / "input.txt").exists():
        data = ORIGINAL_DEFAULT
    else:
        note(f"No --data_dir, and no {ORIGINAL_DEFAULT / 'input.txt'}: training on the Python language reference.")
        data = write_python_reference(cache_folder())
    sources = find_sources(data, settings.input_encoding)
    splits = read_splits(sources, TOKENIZERS[settings.tokenizer], settings.input_encoding, settings.valid_fraction)
    return Origin(start, replace(settings, data_dir=str(data.resolve())), sources, splits)


def _fixed_by_model(checkpoint: Checkpoint) -> dict[str, Any]:
    shape = asdict(checkpoint.model.architecture)
    del shape["vocab_size"]
    return shape | {"tokenizer": checkpoint.model.tokenizer.name, "preset": checkpoint.record.settings["preset"]}


def _refuse_contradictions(given: Mapping[str, Any], fixed: Mapping[str, Any], source: Path) -> None:
    for name, value in fixed.items():
        if given.get(name, value) != value:
            raise WordRnnError(
                f"--{name} {given[name]} contradicts the model in {source}, which has {value}. Leave it out."
            )


def _continued_settings(checkpoint: Checkpoint, fixed: dict[str, Any], given: Mapping[str, Any]) -> TrainSettings:
    known = options_of(TrainSettings).keys() - _NOT_INHERITED
    saved = checked_values(TrainSettings, {k: v for k, v in checkpoint.record.settings.items() if k in known})
    if "data_dir" in given and str(Path(given["data_dir"]).resolve()) != saved.get("data_dir"):
        saved.pop("input_encoding", None)
    if "data_dir" not in given and "data_dir" in saved and not Path(saved["data_dir"]).exists():
        raise WordRnnError(f"The run's text is no longer in {saved['data_dir']}. Say where it is with --data_dir.")
    return _overlay(PRESETS[fixed["preset"]] | saved | fixed, given)


def _is_same_corpus(checkpoint: Checkpoint, splits: Splits) -> bool:
    if checkpoint.record.corpus is None:  # the original kept nothing of its corpus but the words
        return set(splits.train.text.words) == set(checkpoint.model.vocabulary.words)
    return checkpoint.record.corpus == splits.fingerprint
