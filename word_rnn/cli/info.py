"""word-rnn info"""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from word_rnn.cli.parsing import Parser
from word_rnn.cli.printing import print_fields, print_json
from word_rnn.errors import DamagedModelError
from word_rnn.store.checkpoint import read_record
from word_rnn.store.loading import list_checkpoints, load_checkpoint


def add_arguments(parser: Parser) -> None:
    parser.add_save_dir()
    parser.add_json()


def run(save_dir: str, json: bool) -> None:
    checkpoint, path = load_checkpoint(Path(save_dir))
    model, status = checkpoint.model, checkpoint.record
    for newer in list_checkpoints(Path(save_dir))[::-1]:  # the best checkpoint does not know how the run went on
        with suppress(DamagedModelError):
            status = read_record(newer)
    best = checkpoint.record.extensions.get("Validate", {}).get("best", {})
    fields = {
        "checkpoint": str(path),
        "checkpoint_step": checkpoint.step,
        **asdict(model.architecture),
        "parameters": model.architecture.parameters,
        "tokenizer": model.tokenizer.name,
        "data_dir": status.settings.get("data_dir"),
        "run": status.run,
        "steps": status.progress["step"],
        "epochs": status.progress.get("epoch"),
        "seconds": status.progress.get("elapsed_time"),
        "stop_reason": status.progress.get("stop_reason"),
        "device": status.device,
        "best_step": status.progress.get("best_step"),
        **{name: best.get(name) for name in ("valid_perplexity", "valid_accuracy", "test_perplexity")},
    }
    if json:
        print_json(fields | {"settings": status.settings})
    else:
        print_fields(fields)
