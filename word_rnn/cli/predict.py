"""word-rnn predict"""

from dataclasses import asdict, astuple
from typing import Any

from word_rnn.cli.parsing import Parser, typed_text
from word_rnn.cli.printing import print_json, print_rows
from word_rnn.language_model import load
from word_rnn.messages import note, note_unknown

EXAMPLES = {
    'word-rnn predict "I pray"': "the likeliest next words",
    'word-rnn predict "I pray" --candidates you me': "these two, ranked",
    'word-rnn predict "I pray yo" --complete': "finish the last word",
}
MAIN_FLAGS = ("--save_dir", "--base", "--top", "--candidates", "--complete", "--json")


def add_arguments(parser: Parser) -> None:
    parser.add_positional("context", "the text so far", type=typed_text)
    parser.add_model()
    parser.add_options("top", "candidates", "complete", "unknown", "mix", "json")


def run(context: str, save_dir: str, mix: str, json: bool, **options: Any) -> None:
    model = load(save_dir, mix)
    predictions = model.predict(context, **options)
    if not options.get("complete"):
        note_unknown(model.unknown_words(context))
    elif not predictions:
        note("The model knows no word that begins so.")
    if json:
        print_json([asdict(prediction) for prediction in predictions])
    else:
        print_rows([("word", "probability", "unknown"), *map(astuple, predictions)])
