"""Makes the file that ships from a checkpoint of the base's run."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from word_rnn.export.formats import for_use
from word_rnn.files import replacing
from word_rnn.model import PUBLIC, TIMES_SEEN, WORD_COUNTS
from word_rnn.store.loading import load_checkpoint
from word_rnn.store.model_file import write_model_file


def pack(save_dir: Path, output: Path) -> None:
    checkpoint, _ = load_checkpoint(save_dir)
    trained = checkpoint.model
    counts = trained.facts[WORD_COUNTS]
    model = replace(
        trained,
        facts={WORD_COUNTS: counts, TIMES_SEEN: np.full_like(counts, PUBLIC)},  # no fingerprints of its sentences
        rules=replace(trained.rules, layout="prose", unwrap="where wrapped"),  # as it will mostly be given
    )
    record = replace(checkpoint.record, settings=checkpoint.record.settings | {"base": "english"})
    with replacing(output) as draft:
        write_model_file(for_use(replace(checkpoint, model=model, record=record)), draft)
