"""word-rnn rescore"""

import math
from dataclasses import asdict

from word_rnn.cli.parsing import Parser
from word_rnn.cli.printing import print_json
from word_rnn.errors import WordRnnError
from word_rnn.messages import note, one_line
from word_rnn.runtime.language_model import load
from word_rnn.runtime.nbest import read_nbest, read_references
from word_rnn.runtime.rescoring import DEFAULT_LM_WEIGHT, Rescorer


def add_arguments(parser: Parser) -> None:
    parser.add_positional("file", "TSV of id, first-pass log score and text; - for standard input")
    parser.add_save_dir()
    parser.add_argument(
        "--lm_weight", type=float, metavar="X", help="the weight of our log probability (default: 1, or tuned)"
    )
    parser.add_argument("--word_bonus", type=float, metavar="X", help="added for each word (default: 0, or tuned)")
    parser.add_argument(
        "--references", metavar="FILE", help="TSV of id and text: tunes the weights and reports word error rates"
    )
    parser.add_encoding()
    parser.add_json()


def run(
    file: str,
    save_dir: str,
    lm_weight: float | None,
    word_bonus: float | None,
    references: str | None,
    input_encoding: str | None,
    json: bool,
) -> None:
    if not all(math.isfinite(weight or 0) for weight in (lm_weight, word_bonus)) or (lm_weight or 0) < 0:
        raise WordRnnError("--lm_weight must be a finite number of at least 0, and --word_bonus a finite number.")
    lists = read_nbest(file, input_encoding)
    truths = None if references is None else read_references(references, input_encoding)
    rescorer = Rescorer(lists, load(save_dir).score)
    tuning = None if truths is None else rescorer.tune(truths, lm_weight, word_bonus)
    if tuning:
        lm_weight, word_bonus = tuning.lm_weight, tuning.word_bonus
    for name, text in rescorer.best_texts(
        DEFAULT_LM_WEIGHT if lm_weight is None else lm_weight, word_bonus or 0
    ).items():
        if json:
            print_json({"id": name, "text": text})
        else:
            print(one_line(name), one_line(text), sep="\t")  # unquoted, as the input is
    if tuning and json:
        print_json(asdict(tuning))
    elif tuning:
        note(
            f"Word error rate: {tuning.wer_before:.2%} before, {tuning.wer_after:.2%} after, "
            f"{tuning.wer_oracle:.2%} at best, with --lm_weight {tuning.lm_weight:g} --word_bonus {tuning.word_bonus:g}"
        )
