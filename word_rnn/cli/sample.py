"""word-rnn sample"""

import os
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from word_rnn.cli.parsing import Parser, typed_text
from word_rnn.cli.printing import print_json, print_text
from word_rnn.messages import WordRnnError, held_notes, note
from word_rnn.predictors.mixture import Mixture
from word_rnn.sampling.accepting import Sample
from word_rnn.sampling.request import make_request
from word_rnn.sampling.samples import samples, stream
from word_rnn.sampling.settings import SampleSettings, sample_settings
from word_rnn.sampling.writing_models import WritingModels
from word_rnn.scoring.unknown_warning import warn_of_unknown
from word_rnn.store.loading import load_checkpoint


def declare_sample(parser: Parser) -> None:
    parser.add_example("word-rnn sample", "about 200 words of the model's best")
    parser.add_example('word-rnn sample "It was" --sentences 3', "continue a text")
    parser.add_example("word-rnn sample --contains letter", "say this word")
    parser.add_example("word-rnn sample -c 50 --unique", "fifty new names or posts")
    parser.add_positional("text", "the same as --prime", nargs="?", type=typed_text)
    parser.add_model("mix", "json")
    parser.add_argument("--quiet", "-q", action="store_true", help="print no notes, and nothing between samples")
    parser.add_settings(SampleSettings)
    parser.main_flags = (
        "--save_dir",
        "--base",
        "--sentences",
        "--lines",
        "--count",
        "--label",
        "--temperature",
        "--seed",
    )


def run_sample(text: str | None, save_dir: str, mix: str, json: bool, quiet: bool, **options: Any) -> None:
    if text is not None:
        if "prime" in options:
            raise WordRnnError("There are two primes, TEXT and --prime. Put quotes around a prime of several words.")
        if text.lower().endswith(".zip") and os.path.isfile(text):
            raise WordRnnError(f"TEXT is the start of a sample. To use that model, give --save_dir {text}.")
        options["prime"] = text
    settings = sample_settings(options)
    with held_notes() if quiet else nullcontext():
        checkpoint, _ = load_checkpoint(Path(save_dir), needs_facts=mix != "network")
        model = checkpoint.model
        request = make_request(WritingModels(Mixture(model, mix)), options)
        warn_of_unknown(model.vocabulary, request.prime.tokens)
        if settings.count == 1 and not json and settings.corpus is None:
            with held_notes() as notes:  # until the last line is whole
                _print_as_made(stream(request))
            for late in notes:
                note(late)
        else:
            _print_all(samples(request, with_logprobs=json), json, has_lines=model.vocabulary.is_open)


def _print_as_made(pieces: Iterable[str]) -> None:
    last = ""
    for piece in pieces:
        print_text(piece)
        last = piece or last
    if not last.endswith("\n"):
        print_text("\n")


def _print_all(found: list[Sample], json: bool, has_lines: bool) -> None:
    """Samples of one line each, such as names, need nothing between them."""
    is_a_list = has_lines and all("\n" not in sample.text.rstrip("\n") for sample in found)
    for number, sample in enumerate(found, 1):
        if json:
            print_json({name: value for name, value in vars(sample).items() if value is not None})
            continue
        if len(found) > 1 and not is_a_list:
            note(f"--- sample {number} ---")
        _print_as_made([sample.text])
        if sample.copied is not None:
            note(f"Longest run copied from the corpus: {sample.copied} tokens.")
