import json
import math
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import word_rnn
from tests.helpers import SHARED, as_language_model, needs_shared, random_checkpoint, save, write
from tests.sampling.models import counting_model
from word_rnn import LanguageModel, WordRnnError
from word_rnn.scoring.rescoring.choosing import Factors, Lists, held_out_errors, tune
from word_rnn.scoring.rescoring.nbest import count_errors, read_nbest

LISTS = "a\t-1\tto be\na\t-2\tto bee\nb\t-1\tthe king\nb\t-3\tthe queen\n"
TRUTH = "a\tto be\nb\tthe queen\n"


@pytest.fixture
def rescore(cli, tmp_path):
    save(tmp_path / "save", random_checkpoint())

    def run(lists=LISTS, truth=None, *flags):
        references = [] if truth is None else ["--references", write(Path("truth.tsv"), truth)]
        return cli("rescore", write(Path("lists.tsv"), lists), *references, *flags)

    return run


def random_lists(seed, scale=1.0, count=30):
    chance = np.random.default_rng(seed)
    sizes = chance.integers(1, 8, count)
    errors = chance.integers(0, 4, sizes.sum())
    words = chance.integers(5, 9, len(errors)).astype(float)
    first_pass = scale * (chance.normal(0, 2, len(errors)) - errors)
    return Lists(sizes, first_pass, chance.normal(0, 4, len(errors)) - 3 * errors - 5 * words, words, errors)


@pytest.mark.parametrize(("seed", "scale"), [(0, 1), (1, 1e-4), (2, 1e4)])
def test_no_point_of_a_grid_beats_the_tuner(seed, scale):
    lists = random_lists(seed, scale)
    lm_weights = scale * np.linspace(0, 2, 60)
    bonuses = scale * np.linspace(-5, 10, 60)
    for given, grid in [
        ((None, None), product(lm_weights, bonuses)),
        ((scale, None), product([scale], bonuses)),
        ((None, scale), product(lm_weights, [scale])),
    ]:
        found = tune(lists, *given)
        assert lists.errors_with(found) <= min(lists.errors_with(Factors(*point)) for point in grid)
        assert all(value in (None, tuned) for value, tuned in zip(given, found, strict=True))


def test_a_gain_that_holds_for_only_one_half_is_not_a_gain_on_the_other():
    lists = Lists(
        sizes=np.array([2, 2]),
        first_pass=np.array([0, -1, 0, -2.0]),
        logprobs=np.array([-9, -1, -1, -9.0]),
        words=np.ones(4),
        errors=np.array([1, 0, 0, 1]),
    )
    assert lists.errors_with(tune(lists, None, None)) == 0
    assert held_out_errors(lists, None, None) == 1


def test_references_tune_the_weights(trained):
    write(Path("truth.tsv"), "a\tThe king spoke to the fool.\nb\tThe queen waited for the king.\n")
    lists = [
        "a\t-100\tThe king to spoke the fool.",
        "a\t-150\tThe king spoke to the fool.",
        "a\t-inf\tThe king",
        "b\t-100\tThe queen waited for the knight.",
        "b\t-900\tqueen queen",
    ]
    result = word_rnn.load(trained.save).rescore(write(Path("lists.tsv"), "\n".join(lists)), "truth.tsv")
    tuning = result.tuning
    assert (tuning.wer_before, tuning.wer_after, tuning.wer_oracle) == (3 / 12, 1 / 12, 1 / 12)
    assert (tuning.wer_no_model, tuning.wer_held_out) == (3 / 12, 3 / 12)
    assert tuning.lm_weight > 1 and result.best["a"] == "The king spoke to the fool."


def test_gibberish_does_not_win_through_the_unknown_word():
    checkpoint = random_checkpoint()
    checkpoint.model.weights["output_bias"][0] = 4
    model = LanguageModel(checkpoint)
    file = write(Path("lists.tsv"), "a\t-1\tqqq zzz xxx\na\t-1\tthe king spoke\n")
    assert model.rescore(file, unknown="pooled").best == {"a": "qqq zzz xxx"}
    assert model.rescore(file).best == model.rescore(file, unknown="spelled").best == {"a": "the king spoke"}


def test_scores_are_read_as_they_are_written(tmp_path):
    lists = read_nbest(write(tmp_path / "a.tsv", "a\t-11,2\tto be\na\t-9\nA\t-inf\tor\t\n"), None)
    assert lists == {"a": [(-11.2, "to be"), (-9, "")], "A": [(-math.inf, "or")]}


def test_quoting_from_r_and_spreadsheets_is_undone(tmp_path):
    lists = read_nbest(write(tmp_path / "a.tsv", '"a"\t"-1"\t"to be"\na\t-2\t"say ""no"""\na\t-3\t"Yes"\n'), None)
    assert lists == {"a": [(-1, "to be"), (-2, 'say "no"'), (-3, '"Yes"')]}


@pytest.mark.parametrize(
    "line", ["a -1 text", "a\tnan\ttext", "a\tinf\ttext", "a\t1,500\ttext", "\t1\ttext", "a\t1\t2\ttext"]
)
def test_a_malformed_line_is_located(tmp_path, line):
    with pytest.raises(WordRnnError, match="line 3"):
        read_nbest(write(tmp_path / "lists.tsv", f"a\t-1.5\t\n\n{line}\n"), None)


def test_a_list_that_the_first_pass_rules_out_is_left_to_the_model(rescore):
    assert rescore("a\t-inf\tqqq zzz\na\t-inf\tto be\n", "a\tto be\n").out == "a\tto be\n"


@pytest.mark.parametrize(
    ("lists", "truth", "expected"),
    [
        (LISTS, None, "--references FILE tunes them"),
        ("a-1\t-1\tto be\na-2\t-2\tto bee\n", None, "only one hypothesis"),
        (LISTS.replace("-", ""), None, "If they are costs"),
        ("a\t-3\tto be or not to be or not to be\na\t-5\t\n", None, "empty hypothesis overtook"),
        (LISTS, TRUTH + "c\tor not\n", "such as 'c'"),
        (LISTS, "a\tTO BE\nb\tTHE QUEEN\n", "hypotheses in case,"),
        (LISTS, "a\tto be.\nb\tthe queen.\n", "hypotheses in punctuation,"),
    ],
)
def test_what_would_mislead_gets_a_note(rescore, lists, truth, expected):
    result = rescore(lists, truth, "--word_bonus", 0)
    assert result.status == 0 and expected in result.err


@pytest.mark.parametrize("truth", ["a\tTO BE\nb\tTHE QUEEN\n", "a\tto be.\nb\tthe queen.\n"])
def test_the_style_of_the_references_is_no_error(rescore, truth):
    assert rescore(LISTS, truth, "--json").out == rescore(LISTS, TRUTH, "--json").out


@pytest.mark.parametrize("model_case", [str.lower, str.upper])
@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_lists_are_read_in_the_models_case_and_come_back_as_given(model_case, case):
    model = as_language_model(counting_model(model_case("we went in\n") * 50, layout="lines"))
    lists = write(Path("a.tsv"), case("a\t-1\twe went inn\na\t-1.5\twe in went\na\t-2\twe went in\n"))
    assert model.rescore(lists).best == {case("a"): case("we went in")}


@needs_shared
@pytest.mark.parametrize("case", [str, str.lower])
def test_the_default_weights_mend_real_lists(case):
    lists, truths = (case((SHARED / f"data/nbest/dev_other{name}.tsv").read_text()) for name in ("", ".references"))
    best = word_rnn.load(base="english").rescore(write(Path("a.tsv"), lists)).best
    references = dict(line.split("\t") for line in truths.splitlines())
    assert sum(count_errors(references[name], text) for name, text in best.items()) < 213


def test_sound_lists_get_the_error_rates_and_no_more(rescore):
    assert rescore(LISTS, None, "--lm_weight", 1).err == ""
    assert rescore(LISTS, TRUTH, "--lm_weight", 0).err.splitlines() == [
        "Word error rate: 25.00% before, 25.00% after, 0.00% at best, with --lm_weight 0 --word_bonus 0",
        "With no model, and only the word bonus tuned: 25.00%",
        "On lists that the weights were not tuned on: 25.00%",
    ]


def test_a_script_without_spaces_counts_by_character(rescore):
    result = rescore("a\t-1\t我今天很高心 OK\na\t-2\t你明天不高兴\n", "a\t我今天 很高兴OK\n", "--json")
    figures = json.loads(result.out.splitlines()[-1])
    assert (figures["wer_before"], figures["wer_held_out"]) == (1 / 7, None)


@pytest.mark.parametrize(
    ("truth", "flags", "cause"),
    [
        ("a\t\nb\t\n", [], "all blank"),
        ("a\tto be\n", [], "such as 'b'"),
        ("a\tto be\tspeaker\n", [], "has 3 columns"),
        ("a to be\n", [], "with a tab between"),
        (None, ["--lm_weight", "1e308"], "from 0 to 1,000,000,000"),
        (None, ["--word_bonus", "2e9"], "to 1,000,000,000"),
        (None, ["--word_bonus", "nan"], "--word_bonus must be a finite number"),
        (TRUTH, [], "pip install jiwer"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_scored(rescore, monkeypatch, truth, flags, cause):
    monkeypatch.setitem(sys.modules, "jiwer", None)
    monkeypatch.delattr("word_rnn.scoring.lines.Scorer.score_lines")
    result = rescore(LISTS, truth, *flags)
    assert (result.status, result.out) == (1, "")
    assert cause in result.err


def test_a_spreadsheet_runs_no_id_or_hypothesis(rescore):
    lists = '=a\t-1\t=cmd(1)\nb\t-1\t"@SUM(1)"\nc\t-1\t\x1b[2Jto "be"\n'
    assert rescore(lists).out.splitlines() == ["'=a\t'=cmd(1)", 'b\t\'"@SUM(1)"', 'c\t\\x1b[2Jto "be"']
    assert json.loads(rescore(lists, None, "--json").out.splitlines()[0]) == {"id": "=a", "text": "=cmd(1)"}
