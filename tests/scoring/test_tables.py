import io
import json
import random
from pathlib import Path

import pandas
import pytest

import word_rnn
from tests.helpers import SHARED, needs_shared, random_checkpoint, save, write
from tests.scoring.models import SIGNS, table
from word_rnn import LanguageModel, WordRnnError
from word_rnn.predictors.mixture import Mixture
from word_rnn.predictors.network_predictor import NetworkPredictor
from word_rnn.scoring import lines, running_texts, tables
from word_rnn.scoring.lines import Scorer
from word_rnn.sources.formats.tables import Table
from word_rnn.use_settings import ScoreSettings

MODEL = LanguageModel(random_checkpoint(words=SIGNS))
STIMULI = '\ufeffitem;Sentence;rt\r\n007;"The king; ""to be""";1,50\r\n2;;NA\r\n3;well-known;\r\n'


@pytest.fixture(autouse=True)
def _saved(tmp_path):
    save(tmp_path / "save", random_checkpoint(words=SIGNS))


def frame(text):
    return pandas.read_csv(io.StringIO(text), sep="\t", keep_default_na=False, dtype={"item": str})


def test_a_row_keeps_its_cells_and_gets_its_texts_score(cli):
    rows = frame(cli("score", write(Path("a.csv"), STIMULI), "--column", "sentence").out)
    assert list(rows) == ["item", "Sentence", "rt", "logprob", "tokens", "unknown", "perplexity", "surprisal"]
    assert rows.values[:, :3].tolist() == [
        ["007", 'The king; "to be"', "1,50"],
        ["2", "", "NA"],
        ["3", "well-known", ""],
    ]
    expected = [score.surprisal for score in MODEL.score(rows.Sentence[::2])]
    assert list(map(float, rows.surprisal[::2])) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("flags", [[], ["--no_line_end"], ["--context", "rt"], ["--against", "item"]])
def test_an_empty_cell_has_no_figures_and_stays_out_of_a_mean(cli, flags):
    command = ["score", write(Path("a.csv"), STIMULI), "--column", "sentence", *flags]
    figures = ["logprob", "tokens", "unknown", "perplexity", "surprisal"]
    rows = pandas.read_csv(io.StringIO(cli(*command).out), sep="\t")
    assert rows[figures].isna().values.tolist() == [[False] * 5, [True] * 5, [False] * 5]
    assert rows.logprob.mean() == pytest.approx(rows.logprob[::2].sum() / 2)
    empty = json.loads(cli(*command, "--json").out.splitlines()[1])
    assert [empty[name] for name in figures] == [None] * 5 and empty["row"]["item"] == "2"


def test_an_empty_cell_has_no_words(cli):
    rows = frame(cli("score", write(Path("a.csv"), STIMULI), "--column", "sentence", "--per_word").out)
    assert set(rows.item) == {"007", "3"}


@pytest.mark.parametrize(
    ("content", "cells"),
    [
        ("item,text\n1,to be\n,\n2,or not\n", ["to be", "", "or not"]),
        ("item,text\r\n1,to be\r\n\r\n2,or not\r\n\r\n", ["to be", "", "or not"]),
        ("item\ttext\n\t\n1\tto be\n\t\n", ["", "to be", ""]),
        ("text\n\nto be\n \n\nor not\n", ["", "to be", " ", "", "or not"]),
        ('text\r\nto be\r\n""\r\n\r\n\r\n', ["to be", ""]),  # blank lines at the end are no rows
        ("item,text\r\r\n1,to be\r\r\n2,or not\r\r\n", ["to be", "or not"]),  # as scripts on Windows write
        ("item,text\n" + "1,be\n,\n" * 300, ["be", ""] * 300),
    ],
    ids=["empty row", "blank line", "first and last", "one column", "blank end", "doubled line ends", "long"],
)
@pytest.mark.parametrize("flags", ["", "--against text", "--context text"])
def test_an_empty_row_keeps_its_place(cli, content, cells, flags):
    assert [
        row["text"]
        for row in table(cli("score", write(Path("a.csv"), content), "--column", "text", *flags.split()).out)
    ] == cells


def test_json_output_has_no_nan_or_infinity(cli):
    write(Path("a.jsonl"), '{"text": "to be", "x": NaN}\n{"text": "a \\ud83d b", "x": [1e999, -Infinity, "NaN"]}\n')
    found = cli("score", "a.jsonl", "--column", "text", "--json").out.splitlines()
    assert [json.loads(line, parse_constant=pytest.fail)["row"]["x"] for line in found] == [None, [None, None, "NaN"]]


def test_a_cells_words_each_get_a_row(cli):
    write(Path("a.csv"), STIMULI)
    rows = frame(cli("score", "a.csv", "--column", "Sentence", "--per_written_word", "--no_line_end").out)
    assert rows[["item", "line", "position", "word"]].values.tolist()[2:] == [
        ["007", 1, 3, '"to'],
        ["007", 1, 4, 'be"'],
        ["3", 3, 1, "well-known"],
    ]


def test_json_cells_stay_exact_and_no_column_is_lost(cli):
    records = [{"text": "to be", "rt": 0.123456789, "surprisal": None}] * 300 + [{"text": None, "late": [1]}]
    write(Path("a.jsonl"), "".join(json.dumps(record) + "\n" for record in records))
    found = cli("score", "a.jsonl", "--column", "text", "--json").out.splitlines()
    assert [json.loads(line)["row"] for line in found] == records
    result = cli("score", "a.jsonl", "--column", "text")
    first = table(result.out)[0]
    assert (first["rt"], first["surprisal"]) == ("0.123456789", "")
    assert float(first["model_surprisal"]) == pytest.approx(MODEL.score("to be").surprisal, abs=1e-3)
    assert "'model_surprisal'" in result.err and "'late'" in result.err


@pytest.mark.parametrize("order", [None, "place"])
@pytest.mark.parametrize("rows_at_once", [1024, 16])
def test_rows_in_context_are_the_written_words_of_their_text(monkeypatch, order, rows_at_once):
    monkeypatch.setattr(lines, "LINES_AT_ONCE", rows_at_once)
    monkeypatch.setattr(running_texts, "LINES_AT_ONCE", rows_at_once)
    chance = random.Random(0)
    cells = ["The", "king,", '"to', 'be"', "--", "well-known", "zzyzx", "", "or not"]
    stories = {name: chance.choices(cells, k=25) for name in "abc"}
    rows = [{"story": name, "place": place, "word": stories[name][place]} for place in range(25) for name in stories]
    if order:
        chance.shuffle(rows)
    file = write(Path("a.json"), json.dumps(rows))

    expected = {}
    for name, story in stories.items():
        words = iter(MODEL.score(" ".join(filter(None, story)), per_written_word=True).words)
        expected[name] = [sum(next(words).logprob for _ in cell.split()) if cell else None for cell in story]
    scores = list(MODEL.score_table(file, "word", context="story", order=order))
    assert [score.row for score in scores] == rows
    assert [score.logprob for score in scores] == pytest.approx(
        [expected[row["story"]][row["place"]] for row in rows], abs=1e-3
    )


@pytest.mark.parametrize("stories", [3, 100])
def test_interleaved_texts_score_as_sorted_ones_and_no_row_is_read_a_third_time(monkeypatch, trained, stories):
    model = word_rnn.load(trained.save)  # whose state holds the recent text too
    words = random.Random(0).choices(["The", "king", "spoke", "zzyzx"], k=1500)
    rows = [{"story": number % stories, "place": number, "word": word} for number, word in enumerate(words)]
    file = write(Path("a.json"), json.dumps(rows))
    expected = [score.logprob for score in model.score_table(file, "word", context="story", order="place")]

    monkeypatch.setattr(running_texts, "LINES_AT_ONCE", 16)
    read = []
    real = NetworkPredictor.read
    monkeypatch.setattr(NetworkPredictor, "read", lambda *given: read.extend(given[-1].ids) or real(*given))
    found = [score.logprob for score in model.score_table(file, "word", context="story")]
    assert found == pytest.approx(expected, abs=1e-3)
    assert len(words) <= sum(word != model.vocabulary.index("<eos>") for word in read) <= len(words) + stories


@pytest.mark.parametrize("columns", [{}, {"context": "story"}, {"against": "word"}])
def test_rows_are_read_only_as_they_are_needed(monkeypatch, columns):
    monkeypatch.setattr(lines, "LINES_AT_ONCE", 4)
    monkeypatch.setattr(running_texts, "LINES_AT_ONCE", 4)
    numbers = iter(range(100))
    row = {"word": "be", "story": "a"}
    source = Table("a", [row], iter([((number, row) for number in numbers)]))
    scorer = Scorer(Mixture(random_checkpoint().model), ScoreSettings())
    next(iter(tables.score_table(scorer, source, tables.Columns("word", **columns))))
    assert next(numbers) <= 8


def test_pairs_are_counted(cli):
    better, worse = sorted(["to be", "be to"], key=lambda text: -MODEL.score(text).logprob)
    pairs = [("good", "bad"), (better, worse), (better, worse), (worse, better), ("to qq", "to zzyzx"), ("to", "")]
    write(Path("a.tsv"), "".join("\t".join(pair) + "\n" for pair in pairs))
    result = cli("score", "a.tsv", "--column", "good", "--against", "bad")
    assert result.err.splitlines()[-2:] == [
        "Pairs with an empty cell, which are not counted: 1",
        "2 wins, 1 ties, 1 losses: 50.0% of the pairs are wins, and 66.7% of the 3 with no unknown word",
    ]
    rows = frame(result.out)
    assert list(rows)[-3:] == ["logprob_against", "outcome", "unknown_against"]
    assert list(rows.outcome) == ["win", "win", "loss", "tie", "-"] and list(rows.unknown_against) == [*"0001", ""]
    last = json.loads(cli("score", "a.tsv", "--column", "good", "--against", "bad", "--json").out.splitlines()[-1])
    assert (last["outcome"], last["unknown_against"]) == (None, None)
    expected = [score.logprob for score in MODEL.score(rows.bad[:4])]
    assert list(map(float, rows.logprob_against[:4])) == pytest.approx(expected, abs=1e-3)
    assert "3 wins, 0 ties" in cli("score", "a.tsv", "--column", "good", "--against", "bad", "--unknown", "spelled").err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--column nothing", "word, story, place"),
        ("--column word --context nothing", "word, story, place"),
        ("--column word --against nothing", "word, story, place"),
        ("--column word --context story --order place", "line 3: --order needs a number"),
        ("--column word --order place", "needs --context"),
        ("--context story", "needs --column"),
        ("--column word --against story --per_word", "whole cells"),
        ("--per_word --per_written_word --column word", "one of them"),
    ],
)
def test_a_mistake_is_refused_before_any_output(cli, flags, cause):
    result = cli("score", write(Path("a.csv"), "word,story,place\nto,a,1\nbe,a,NA\n"), *flags.split())
    assert (result.status, result.out) == (1, "")
    assert cause in result.err


def test_doubtful_contexts_and_orders_get_a_warning(cli):
    write(Path("a.csv"), "word,story,place\nto,a,1\nto,a,1\nbe,,2\n")
    warnings = cli("score", "a.csv", "--column", "word", "--context", "story", "--order", "place").err
    assert "lines 2 and 3 have the same" in warnings and "line 4: 'story' is empty" in warnings


@pytest.mark.parametrize("limit", ["MAX_ORDERED_ROWS", "MAX_ORDERED_CHARACTERS"])
def test_ordering_has_a_limit(monkeypatch, limit):
    monkeypatch.setattr(tables, limit, 1)
    file = write(Path("a.csv"), "word,story,place\nto,a,1\nbe,a,2\n")
    with pytest.raises(WordRnnError, match="leave out --order"):
        list(MODEL.score_table(file, "word", context="story", order="place"))


@needs_shared
def test_pandas_reads_the_reading_times_back(cli):
    file = SHARED / "data/reading_times/natural_stories.tsv"
    rows = frame(cli("score", file, "--column", "word", "--context", "item", "--order", "zone").out)
    given = frame(file.read_text("utf-8"))
    assert rows[list(given)].equals(given) and len(rows) == 10_256
    assert (rows.surprisal > 0).all()


def test_a_folder_of_pairs_gets_a_closing_line_for_each_file(cli):
    better, worse = sorted(["to be", "be to"], key=lambda text: -MODEL.score(text).logprob)
    write(Path("pairs/b.jsonl"), json.dumps({"good": worse, "bad": better, "field": "syntax"}) + "\n")
    write(Path("pairs/a.jsonl"), (json.dumps({"good": better, "bad": worse}) + "\n") * 3)
    write(Path("pairs/README.md"), "Not a table.")
    command = ["score", "pairs", "--column", "good", "--against", "bad"]
    result = cli(*command)
    rows = [(row["file"], row["field"], row["outcome"]) for row in table(result.out)]
    assert rows == [("a.jsonl", "", "win")] * 3 + [("b.jsonl", "syntax", "loss")]
    assert result.err.splitlines() == [
        "a.jsonl: 3 wins, 0 ties, 0 losses: 100.0% of the pairs are wins",
        "b.jsonl: 0 wins, 0 ties, 1 losses: 0.0% of the pairs are wins",
        "In 2 files: 3 wins, 0 ties, 1 losses: 75.0% of the pairs are wins",
    ]
    write(Path("pairs/c.csv"), "good,other\nto be,or not\n")
    result = cli(*command)
    assert "c.csv has no column 'bad'" in result.err and not result.out
