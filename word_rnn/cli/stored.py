"""The commands that work on a model's files: info, export, blend and convert."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from word_rnn.blending.blend import blend
from word_rnn.cli.parsing import Parser
from word_rnn.cli.printing import print_fields
from word_rnn.export.formats import FORMATS, export, write_save_folder
from word_rnn.messages import DamagedModelError, WordRnnError, note
from word_rnn.store.checkpoint import read_record
from word_rnn.store.legacy import is_legacy, read_legacy
from word_rnn.store.loading import list_checkpoints, load_checkpoint
from word_rnn.store.record import PERPLEXITIES


def declare_info(parser: Parser) -> None:
    parser.add_example("word-rnn info", "the model in save/")
    parser.add_example("word-rnn info --save_dir poems --json", "with all its settings")
    parser.add_model("json")


def run_info(save_dir: str, json: bool) -> None:
    folder = Path(save_dir).expanduser()
    checkpoint, path = load_checkpoint(folder)
    model = checkpoint.model
    status = checkpoint.record
    for newer in reversed(list_checkpoints(folder)):  # the best checkpoint does not know how the run went on
        with suppress(DamagedModelError):
            status = read_record(newer)
    fields = {
        "checkpoint": str(path),
        "checkpoint_step": checkpoint.step,
        **{name: value for name, value in asdict(model.architecture).items() if name != "labels"},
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
        **{name: checkpoint.record.figures.get(name) for name in (*PERPLEXITIES, "valid_accuracy")},
        "labels": model.architecture.labels if json else ", ".join(model.architecture.labels) or None,
    }
    if json:
        fields["settings"] = status.settings
    print_fields(fields, json)


def declare_export(parser: Parser) -> None:
    parser.add_example("word-rnn export --format model --output poet.zip", "one file to share")
    parser.add_example("word-rnn export --format onnx --output m.onnx", "the network alone")
    parser.add_example("word-rnn export --format word2vec --output v.txt", "the word vectors")
    parser.add_model()
    parser.add_argument("--format", required=True, choices=FORMATS, help="onnx and saved_model hold the network alone")
    help = "a file; for saved_model, and for a model whose name does not end in .zip, a new folder"
    parser.add_argument("--output", required=True, metavar="PATH", help=help)
    parser.add_argument("--quantize", action="store_true", help="for onnx: weights of 8 bits, a quarter the size")
    help = "keep the text's phrases, fingerprints and rare words"
    parser.add_argument("--keep_private", action="store_true", help=help)
    parser.add_argument("--overwrite", action="store_true", help="replace the output, if it exists")


def run_export(save_dir: str, format: str, output: str, **options: bool) -> None:
    found = load_checkpoint(Path(save_dir), needs_facts=format == "model")
    written = export(found, format, Path(output).expanduser(), **options)
    note(f"Wrote {', '.join(map(str, written))}.")


def declare_blend(parser: Parser) -> None:
    parser.add_example("word-rnn blend novel blog --output both.zip", "half of each")
    parser.add_example("word-rnn blend a b --weights 3 1 --output c.zip", "mostly the first")
    parser.add_positional("models", "save folders or .zip files, all fine-tuned from one model", nargs="*")
    help = "a number for each model; without them, all count the same"
    parser.add_argument("--weights", nargs="+", type=float, metavar="X", help=help)
    parser.add_argument("--output", required=True, metavar="PATH", help="a .zip, or else a new folder")
    parser.add_argument("--keep_private", action="store_true", help="keep the texts' rare words")
    parser.add_argument("--overwrite", action="store_true", help="replace the output, if it exists")


def run_blend(**options: Any) -> None:
    note(f"Wrote {blend(**options)}.")


def declare_convert(parser: Parser) -> None:
    parser.add_example("word-rnn convert --save_dir old --output new", "its newest model")
    parser.add_example("word-rnn convert --save_dir old/model.ckpt-999 --output a", "an older one")
    help = "its save folder, or one checkpoint in it (default: save)"
    parser.add_argument("--save_dir", default="save", metavar="PATH", help=help)
    parser.add_argument("--output", required=True, metavar="DIR", help="the save folder to write")


def run_convert(save_dir: str, output: str) -> None:
    source = Path(save_dir).expanduser()
    if not is_legacy(source):
        raise WordRnnError(f"{save_dir} is not a save folder of word-rnn-tensorflow: it has no config.pkl.")
    note(f"Wrote {write_save_folder(read_legacy(source), Path(output).expanduser())}.")
