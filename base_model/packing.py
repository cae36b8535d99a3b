"""Makes the file that ships from a checkpoint of the base's run."""

from dataclasses import replace
from pathlib import Path

from word_rnn.export.formats import write_for_use
from word_rnn.predictors.mixture import WORD_COUNTS
from word_rnn.store.loading import load_checkpoint


def pack(save_dir: Path, output: Path) -> None:
    checkpoint, _ = load_checkpoint(save_dir)
    trained = checkpoint.model
    model = replace(
        trained,
        facts={WORD_COUNTS: trained.facts[WORD_COUNTS]},  # without the fingerprints of its sentences
        rules=replace(trained.rules, layout="prose", unwrap="where wrapped"),  # as it will mostly be given
    )
    record = replace(checkpoint.record, settings=checkpoint.record.settings | {"base": "english"})
    output.unlink(missing_ok=True)
    write_for_use(replace(checkpoint, model=model, record=record), output)
