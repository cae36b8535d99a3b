"""Makes the file that ships from a checkpoint of the base's run."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from base_model.sources import read_passages
from word_rnn.export.formats import for_use
from word_rnn.files import replacing
from word_rnn.model import PUBLIC, TIMES_SEEN, WORD_COUNTS, Model
from word_rnn.store.loading import load_checkpoint
from word_rnn.store.model_file import write_model_file
from word_rnn.store.packing import packed
from word_rnn.training.finishing import LEAD_IN, mean_state_after


def pack(save_dir: Path, prose: Iterable[Path], output: Path) -> None:
    """With no prime, the base will write in the manner of the sources in `prose`."""
    checkpoint, _ = load_checkpoint(save_dir)
    trained = checkpoint.model
    assert trained.sampling
    counts = trained.facts[WORD_COUNTS]
    model = replace(
        trained,
        facts={WORD_COUNTS: counts, TIMES_SEEN: np.full_like(counts, PUBLIC)},  # no fingerprints of its sentences
        rules=replace(trained.rules, layout="prose", unwrap="where wrapped"),  # as it will mostly be given
        sampling=replace(trained.sampling, opening=_opening(prose, trained)),
    )
    record = replace(checkpoint.record, settings=checkpoint.record.settings | {"base": "english"})
    all_in_8_bits = partial(packed, coarse=model.weights)  # every install carries this file
    with replacing(output) as draft:
        write_model_file(for_use(replace(checkpoint, model=model, record=record)), draft, all_in_8_bits)


def _opening(prose: Iterable[Path], model: Model) -> list[Any]:
    """The run's own opening comes before a blank line, and only the verse has those."""
    passages = [passage[:-1] for source in prose for passage in read_passages(source)]  # without the last line end
    lead_ins = [model.vocabulary.encode(passage[-LEAD_IN:]) for passage in passages if len(passage) >= LEAD_IN]
    return mean_state_after(lead_ins, model)
