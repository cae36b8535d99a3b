"""The settings that a run takes from an earlier one, and those that it may not change."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from word_rnn.messages import WordRnnError
from word_rnn.options import as_setting, checked_values, options_of, paths_in
from word_rnn.sources.supplied import find_again
from word_rnn.store.loading import BASES
from word_rnn.store.record import Checkpoint
from word_rnn.train_settings import TrainSettings
from word_rnn.training.recipe import DERIVED_FROM, PRESETS, overlay
from word_rnn.training.starts.command import Command

# These belong to one command, not to the run that it continues.
_NOT_INHERITED = {"save_dir", "init_from", "resume", "device", "gpu_mem", "threads", "quiet", "profile", "run_name"}


def inherited_settings(command: Command, checkpoint: Checkpoint, source: Path) -> TrainSettings:
    """Those of the checkpoint's run, under the flags of this command. Unless that names a text, the run's own holds."""
    refuse_contradictions(command.given, fixed_by_model(checkpoint), source)
    settings = _under_the_flags(checkpoint, command.given)
    if command.names_a_text or not settings.data_dir:
        return settings
    found = [find_again(text, source) for text in paths_in(settings.data_dir)]
    if lost := [text for text in found if not text.exists()]:
        raise WordRnnError(f"The run's text is no longer in {lost[0]}. Say where it is with --data_dir.")
    return replace(settings, data_dir=as_setting(found))


def fixed_by_model(checkpoint: Checkpoint) -> dict[str, Any]:
    shape = asdict(checkpoint.model.architecture)
    del shape["vocab_size"], shape["labels"]
    saved = checkpoint.record.settings
    return shape | {"tokenizer": checkpoint.model.tokenizer.name, "preset": saved["preset"], "base": saved.get("base")}


def fixed_by_run(checkpoint: Checkpoint) -> dict[str, Any]:
    """What fine-tuning may change, but going on with the same text may not."""
    saved = checkpoint.record.settings
    rules = checkpoint.model.rules
    fixed = {name: saved[name] for name in ("vocab_size", "min_count", "valid_fraction", "raw", "mix") if name in saved}
    return fixed | {name: getattr(rules, name) for name in ("layout", "lowercase", "strip_punctuation", "label_by")}


def refuse_contradictions(given: Mapping[str, Any], fixed: Mapping[str, Any], source: Path) -> None:
    for name, value in fixed.items():
        if given.get(name, value) not in (value, "auto"):
            flag = {"True": f"--{name}", "False": f"--no_{name}"}.get(str(given[name]), f"--{name} {given[name]}")
            raise WordRnnError(f"{flag} contradicts {describe_source(source)}, which has {value}. Leave it out.")


def describe_source(source: Path) -> str:
    return next((f"the {name.title()} base" for name in BASES if BASES[name] == source), f"the model in {source}")


def _under_the_flags(checkpoint: Checkpoint, given: Mapping[str, Any]) -> TrainSettings:
    """A derived value follows what it was derived from."""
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
