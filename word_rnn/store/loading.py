"""Finds and loads the checkpoint that a path means. A save folder means its best one."""

import math
import re
import time
from contextlib import suppress
from pathlib import Path

from word_rnn.messages import DamagedModelError, WordRnnError, warn
from word_rnn.store import legacy
from word_rnn.store.checkpoint import MANIFEST, WEIGHTS, NewerFormatError, read_checkpoint, read_record
from word_rnn.store.model_file import is_model_file, read_model_file
from word_rnn.store.record import Checkpoint

EARLIER_RUNS = "previous"
# A new run's first checkpoints wait in these, in turn, while it takes a folder over. See `SaveFolder.take_over`.
INCOMING = ".incoming"
ARRIVING = ".arriving"
_ATTEMPTS = 20

Found = tuple[Checkpoint, Path]  # with the place that it was read from
BASES = {"english": Path(__file__).parents[1] / "bases" / "english.zip"}  # the models that ship with the package


def step_of(checkpoint: Path) -> int:
    return int(checkpoint.name.removeprefix("step-"))


def checkpoints_in(folder: Path) -> list[Path]:
    return [path for path in folder.glob("step-*") if re.fullmatch(r"step-[0-9]+", path.name)]


def list_checkpoints(folder: Path) -> list[Path]:
    """Those of the run that owns a save folder, newest first."""
    found = checkpoints_in(folder / INCOMING) or checkpoints_in(folder / ARRIVING) + checkpoints_in(folder)
    return sorted(found, key=step_of, reverse=True)


def best_first(checkpoints: list[Path]) -> list[Path]:
    """By their own validation costs, so no index can go stale; then those without one, newest first."""
    return _ranked(checkpoints)[0]


def _ranked(checkpoints: list[Path]) -> tuple[list[Path], dict[Path, DamagedModelError]]:
    """As `best_first`, and what is wrong with those whose record cannot be read."""
    ranks = {path: (math.inf, -step_of(path)) for path in checkpoints}
    problems = {}
    for path in checkpoints:
        try:
            if (cost := read_record(path).valid_cost) is not None:
                ranks[path] = (cost, step_of(path))
        except DamagedModelError as error:
            problems[path] = error
    return sorted(ranks, key=ranks.__getitem__), problems


def holds_model(folder: Path) -> bool:
    return bool(list_checkpoints(folder)) or legacy.is_legacy(folder)


def load_checkpoint(path: Path, latest: bool = False, for_training: bool = False, needs_facts: bool = True) -> Found:
    """From a save folder, its best or latest checkpoint that is whole; or the one checkpoint or file named.

    A caller that uses the network alone does not need the facts, and gets the model even if they are damaged.
    """
    path = path.expanduser()
    if is_model_file(path):
        return read_model_file(path, needs_facts), path
    if path.is_file() and (path.parent / MANIFEST).exists():
        path = path.parent
    if (path / MANIFEST).exists() or (path / WEIGHTS).exists():
        return read_checkpoint(path, for_training, needs_facts), path
    for _ in range(_ATTEMPTS):
        listed = list_checkpoints(path)
        if not listed:
            break
        if found := _first_whole(listed, latest, for_training, needs_facts):
            return found
        time.sleep(0.05)
    if legacy.is_legacy(path):
        return legacy.read_legacy(path), path
    earlier = f" Earlier runs are in {path / EARLIER_RUNS}." if (path / EARLIER_RUNS).is_dir() else ""
    problem = f"There is no model in {path}" if path.exists() else f"There is no folder or file {path}"
    cure = "Give a model's folder or .zip with --save_dir, train one first, or use --base english."
    raise WordRnnError(f"{problem}. {cure}{earlier}")


def _first_whole(listed: list[Path], latest: bool, for_training: bool, needs_facts: bool) -> Found | None:
    """None if a trainer pruned the list while we read it."""
    ranked, problems = _ranked(listed)  # one with no readable record may have been the best, so it must be mentioned
    if isinstance(problems.get(listed[0]), NewerFormatError):
        raise problems[listed[0]]
    for path in listed if latest else ranked:
        try:
            checkpoint = read_checkpoint(path, for_training, needs_facts)
        except DamagedModelError as error:
            problems[path] = error
            if not path.exists():
                return None
            continue
        for damaged, problem in problems.items():
            if damaged.exists():
                warn(f"{problem} Using {path} instead.")
        return checkpoint, path
    raise DamagedModelError(f"{next(iter(problems.values()))} No other checkpoint there is whole; restore a copy.")


def best_up_to(latest: Checkpoint, path: Path) -> tuple[Checkpoint | None, list[Path]]:
    """The best checkpoint of a run that is still whole, up to its `latest` one; and those that are damaged."""
    others = list_checkpoints(path.parent)
    damaged = [other for other in others if step_of(other) > latest.step]
    if latest.record.progress.get("best_step") == latest.step:
        return latest, damaged
    for other in best_first([other for other in others if step_of(other) <= latest.step]):
        try:
            candidate = read_checkpoint(other)
        except DamagedModelError:
            damaged.append(other)
            continue
        if candidate.record.valid_cost is not None and candidate.record.run == latest.record.run:
            with suppress(DamagedModelError):  # without its optimiser's state it is still the best model
                candidate = read_checkpoint(other, for_training=True)
            return candidate, damaged
    return None, damaged


def base_file(name: str) -> Path:
    if name not in BASES:
        raise WordRnnError(f"--base must be {' or '.join(BASES)}, not {name!r}. Name any other model by its path.")
    return BASES[name]
