"""word-rnn convert"""

from pathlib import Path

from word_rnn.cli.parsing import Parser
from word_rnn.errors import WordRnnError
from word_rnn.messages import note
from word_rnn.store.legacy import is_legacy, read_legacy
from word_rnn.store.loading import holds_model
from word_rnn.store.save_folder import SaveFolder

EXAMPLES = {
    "word-rnn convert --save_dir old --output new": "its newest model",
    "word-rnn convert --save_dir old/model.ckpt-999 --output a": "an older one",
}


def add_arguments(parser: Parser) -> None:
    help = "its save folder, or one checkpoint in it (default: save)"
    parser.add_argument("--save_dir", default="save", metavar="PATH", help=help)
    parser.add_argument("--output", required=True, metavar="DIR", help="the save folder to write")


def run(save_dir: str, output: str) -> None:
    source = Path(save_dir).expanduser()
    if not is_legacy(source):
        raise WordRnnError(f"{save_dir} is not a save folder of word-rnn-tensorflow: it has no config.pkl.")
    if holds_model(Path(output).expanduser()):
        raise WordRnnError(f"{output} already holds a model. Choose another --output.")
    checkpoint = read_legacy(source)
    with SaveFolder(Path(output)).locked("--output") as folder:
        note(f"Wrote {folder.save(checkpoint, keep=0)}.")
