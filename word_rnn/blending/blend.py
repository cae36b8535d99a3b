"""`word_rnn.blend`: checks what it is given, and writes the blend as an export."""

import math
import os
from collections.abc import Iterable, Sequence
from numbers import Real
from pathlib import Path

from word_rnn.blending.averaging import averaged
from word_rnn.blending.kinship import require_one_start
from word_rnn.blending.spelling import in_one_spelling
from word_rnn.export import privacy
from word_rnn.export.destination import require_room
from word_rnn.export.formats import export, is_a_folder
from word_rnn.messages import WordRnnError, counted, note
from word_rnn.model import PUBLIC, TIMES_SEEN, Model
from word_rnn.sources.names import Source
from word_rnn.store.loading import load_checkpoint
from word_rnn.store.record import Checkpoint, Record


def blend(
    models: Sequence[Source],
    weights: Iterable[float] | None = None,
    output: Source = "blend.zip",
    *,
    keep_private: bool = False,
    overwrite: bool = False,
) -> Path:
    """Writes one model that has the voices of these, and returns its path. Each is a save folder or a `.zip`.

    Only the proportions of the `weights` matter, and without them all are equal.
    """
    paths = _checked_paths(models)
    shares = _shares(weights, len(paths))
    output = Path(output).expanduser()
    found = [load_checkpoint(path) for path in paths]
    for _, source in found:
        require_room(output, is_a_folder("model", output), source, overwrite)
    if not keep_private:
        found = [(privacy.shareable(checkpoint), source) for checkpoint, source in found]

    # The heaviest leads: where the parents cannot be averaged, as in their layout, the blend follows it.
    order = sorted(range(len(paths)), key=lambda at: -shares[at])
    require_one_start({str(paths[at]): found[at][0].model for at in order})
    order = [at for at in order if shares[at]]
    model = averaged(in_one_spelling([found[at][0].model for at in order]), [shares[at] for at in order])

    leader, source = found[order[0]]
    export((Checkpoint(model, _record(model, leader.record)), source), "model", output, True, overwrite)
    parts = ", ".join(f"{paths[at]} {shares[at]:.0%}" for at in order)
    note(f"Blended {parts}: {counted(len(model.vocabulary), 'word')}.")
    if len({found[at][0].model.rules.layout for at in order}) > 1:
        note(f"Its layout is {model.rules.layout}, as in {paths[order[0]]}: the heaviest, or the first of equals.")
    if not keep_private:
        note("Left out, so that it can be shared: the texts' phrases and rare words. --keep_private keeps the words.")
    return output


def _checked_paths(models: Sequence[Source]) -> list[Path]:
    given = [models] if isinstance(models, str | os.PathLike) or not isinstance(models, Iterable) else list(models)
    if not all(isinstance(path, str | os.PathLike) for path in given):
        raise WordRnnError("blend takes the paths of its models: save folders or .zip files.")
    if len(given) < 2:
        raise WordRnnError("A blend needs two models or more. Name the save folder or the .zip of each.")
    return list(map(Path, given))


def _shares(weights: Iterable[float] | None, models: int) -> list[float]:
    if weights is None:
        return [1 / models] * models
    numbers = list(weights) if isinstance(weights, Iterable) else [weights]
    if len(numbers) != models:
        raise WordRnnError(f"--weights has {counted(len(numbers), 'number')} for {models} models. Give one for each.")
    for number in numbers:
        if not isinstance(number, Real) or not 0 <= float(number) < math.inf:
            raise WordRnnError(f"Each of --weights must be a finite number, 0 or more, not {number!r}.")
    if not any(numbers):
        raise WordRnnError("--weights are all 0, which leaves nothing to blend. Make one positive.")
    scaled = [float(number / max(numbers)) for number in numbers]  # so that their sum cannot overflow
    return [round(number / sum(scaled), 12) for number in scaled]


def _record(model: Model, leader: Record) -> Record:
    """No run made it. It has the leader's settings, for a run that fine-tunes it."""
    settings = leader.settings | {"mix": next(iter(model.mixture), "network")}
    from_the_base = int((model.facts[TIMES_SEEN] == PUBLIC).sum())
    return Record("blend", settings, {"step": 0}, is_fitted=True, given=leader.given, known_words=from_the_base)
