"""word-rnn info"""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from word_rnn.cli.parsing import Parser
from word_rnn.cli.printing import print_fields, print_json
from word_rnn.errors import DamagedModelError
from word_rnn.store.checkpoint import PERPLEXITIES, read_record
from word_rnn.store.loading import list_checkpoints, load_checkpoint

EXAMPLES = {
    "word-rnn info": "the model in save/",
    "word-rnn info --save_dir poems --json": "with all its settings",
}


def add_arguments(parser: Parser) -> None:
    parser.add_model()
    parser.add_options("json")


def run(save_dir: str, json: bool) -> None:
    folder = Path(save_dir).expanduser()
    checkpoint, path = load_checkpoint(folder)
    model = checkpoint.model
    figures = checkpoint.record.figures
    status = checkpoint.record
    for newer in reversed(list_checkpoints(folder)):  # the best checkpoint does not know how the run went on
        with suppress(DamagedModelError):
            status = read_record(newer)
    fields = {
        "checkpoint": str(path),
        "checkpoint_step": checkpoint.step,
        **asdict(model.architecture),
        "parameters": model.architecture.parameters,
        "tokenizer": model.tokenizer.name,
        "layout": model.rules.layout,
        "lowercase": model.rules.lowercase,
        "strip_punctuation": model.rules.strip_punctuation,
        "mix": checkpoint.record.settings.get("mix", "network"),
        "base": status.settings.get("base"),
        "data_dir": status.settings.get("data_dir"),
        "run": status.run,
        "steps": status.progress["step"],
        "epochs": status.progress.get("epoch"),
        "seconds": status.progress.get("elapsed_time"),
        "stop_reason": status.progress.get("stop_reason"),
        "device": status.device,
        "best_step": None if checkpoint.record.valid_cost is None else checkpoint.step,
        **{name: figures.get(name) for name in (*PERPLEXITIES, "valid_accuracy")},
    }
    if json:
        print_json(fields | {"settings": status.settings})
    else:
        print_fields(fields)
