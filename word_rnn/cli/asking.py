"""The short commands that load a model and call one method of it: eval, predict, neighbors, rescore and play."""

from dataclasses import asdict
from typing import Any

from word_rnn.cli.parsing import Parser, typed_text
from word_rnn.cli.printing import print_bare_row, print_fields, print_json, print_results
from word_rnn.language_model import load
from word_rnn.messages import note, note_unknown
from word_rnn.predictors.next_words import Prediction
from word_rnn.scoring.prediction import Neighbor


def declare_eval(parser: Parser) -> None:
    parser.add_example("word-rnn eval test.txt", "perplexity, and bits per character")
    parser.add_example("word-rnn eval test.txt --mix network", "of the network alone")
    parser.add_positional("file", "a text file, or - for standard input")
    parser.add_model("cache", "valid", "label", "unknown", "mix", "input_encoding", "json")
    parser.main_flags = ("--save_dir", "--base", "--cache", "--valid", "--unknown", "--mix", "--json")


def run_eval(save_dir: str, mix: str, json: bool, **options: Any) -> None:
    result = asdict(load(save_dir, mix).evaluate(**options))
    result |= {f"cache_{name}": value for name, value in (result.pop("cache") or {}).items()}
    print_fields(result, json)


def declare_predict(parser: Parser) -> None:
    parser.add_example('word-rnn predict "I pray"', "the likeliest next words")
    parser.add_example('word-rnn predict "I pray" --candidates you me', "these two, ranked")
    parser.add_example('word-rnn predict "I pray yo" --complete', "finish the last word")
    parser.add_positional("context", "the text so far", type=typed_text)
    parser.add_model("top", "candidates", "complete", "label", "unknown", "mix", "json")
    parser.main_flags = ("--save_dir", "--base", "--top", "--candidates", "--complete", "--label", "--json")


def run_predict(context: str, save_dir: str, mix: str, json: bool, **options: Any) -> None:
    model = load(save_dir, mix)
    predictions = model.predict(context, **options)
    if not options["complete"]:
        note_unknown(model.unknown_words(context))
    elif not predictions:
        note("The model knows no word that begins so.")
    print_results(Prediction, predictions, json)


def declare_neighbors(parser: Parser) -> None:
    parser.add_example("word-rnn neighbors king", "the ten words most like it")
    parser.add_example("word-rnn neighbors king --top 3 --json", "three, as JSON")
    parser.add_positional("word", "a word that the model knows", type=typed_text)
    parser.add_model("top", "json")


def run_neighbors(word: str, save_dir: str, top: int, json: bool) -> None:
    print_results(Neighbor, load(save_dir, mix="network").neighbors(word, top), json)


def declare_rescore(parser: Parser) -> None:
    parser.add_example("word-rnn rescore dev.tsv --references truth.tsv", "tune the weights")
    parser.add_example("word-rnn rescore test.tsv --lm_weight 0.2 --word_bonus 1", "use them")
    parser.add_positional("file", "TSV of id, the recogniser's log score and text; - for standard input")
    parser.add_model("lm_weight", "word_bonus", "references", "unknown", "mix", "input_encoding", "json")
    parser.main_flags = ("--save_dir", "--lm_weight", "--word_bonus", "--references", "--json")


def run_rescore(save_dir: str, mix: str, json: bool, **options: Any) -> None:
    result = load(save_dir, mix).rescore(**options)
    for name, text in result.best.items():
        if json:
            print_json({"id": name, "text": text})
        else:
            print_bare_row(name, text)
    tuning = result.tuning
    if tuning and json:
        print_json(asdict(tuning))
    elif tuning:
        note(
            f"Word error rate: {tuning.wer_before:.2%} before, {tuning.wer_after:.2%} after, "
            f"{tuning.wer_oracle:.2%} at best, with --lm_weight {tuning.lm_weight:g} --word_bonus {tuning.word_bonus:g}"
        )
        note(f"With no model, and only the word bonus tuned: {tuning.wer_no_model:.2%}")
        if tuning.wer_held_out is not None:
            note(f"On lists that the weights were not tuned on: {tuning.wer_held_out:.2%}")


def declare_play(parser: Parser) -> None:
    parser.add_example("word-rnn play", "then open the address that it prints")
    parser.add_example("word-rnn play --save_dir poems", "another model")
    parser.add_model("port", "mix")


def run_play(save_dir: str, port: int | None, mix: str) -> None:
    load(save_dir, mix).play(port)
