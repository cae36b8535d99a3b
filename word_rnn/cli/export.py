"""word-rnn export"""

from pathlib import Path

from word_rnn.cli.parsing import Parser
from word_rnn.export.formats import FORMATS, export_model
from word_rnn.messages import note
from word_rnn.store.loading import load_checkpoint


def add_arguments(parser: Parser) -> None:
    parser.add_save_dir()
    parser.add_argument("--format", required=True, choices=FORMATS, help="what to write")
    parser.add_argument("--output", required=True, metavar="PATH", help="a file; for saved_model, a new folder")


def run(save_dir: str, format: str, output: str) -> None:
    written = export_model(load_checkpoint(Path(save_dir))[0].model, format, Path(output))
    note(f"Wrote {' and '.join(map(str, written))}.")
