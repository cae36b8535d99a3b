import json
import math
import random
from pathlib import Path

import numpy as np
import pytest

import word_rnn
from tests.helpers import WORDS, play, random_checkpoint, save, write
from tests.scoring.models import SIGNS, table, with_model
from word_rnn import LanguageModel, WordRnnError
from word_rnn.predictors import batching
from word_rnn.predictors.predictor import Scores
from word_rnn.scoring.neural_cache import NeuralCache
from word_rnn.sources.rules import ReadingRules

MODEL = LanguageModel(random_checkpoint())


def test_word_scores_are_the_predictions_and_add_up():
    score = MODEL.score("to be zzyzx", per_word=True)
    assert [(word.word, word.unknown) for word in score.words] == [
        ("to", False),
        ("be", False),
        ("zzyzx", True),
        ("<eos>", False),
    ]
    assert (score.tokens, score.unknown, score.perplexity) == (4, 1, pytest.approx(math.exp(-score.logprob / 4)))
    assert sum(word.logprob for word in score.words) == pytest.approx(score.logprob)
    after_to = {prediction.word: prediction.probability for prediction in MODEL.predict("to", top=99)}
    chances = [*after_to.values(), 1 - sum(after_to.values())]
    assert score.words[1].surprisal == pytest.approx(-math.log2(after_to["be"]), abs=1e-4)
    assert score.words[1].entropy == pytest.approx(-sum(p * math.log2(p) for p in chances), abs=1e-4)


def test_lines_score_the_same_in_any_order_and_batch(monkeypatch):
    chance = random.Random(0)
    lines = [" ".join(chance.choices(WORDS[2:], k=chance.randrange(30))) for _ in range(40)] + ["", "to " * 300]
    alone = [MODEL.score(line).logprob for line in lines]
    monkeypatch.setattr(batching, "ROWS_AT_ONCE", 16)
    monkeypatch.setattr(batching, "TOKENS_AT_ONCE", 50)
    assert [score.logprob for score in MODEL.score(reversed(lines))] == pytest.approx(alone[::-1], rel=1e-5)


def test_a_stream_of_one_line_is_that_lines_score(tmp_path):
    line = "to be zzyzx " * 300
    result, score = (
        MODEL.evaluate(write(tmp_path / "a.txt", line.strip()), unknown="pooled"),
        MODEL.score(line.strip(), per_word=True),
    )
    known = [word.logprob for word in score.words if not word.unknown]
    assert (result.tokens, result.unknown) == (901, 300)
    assert (result.perplexity, result.perplexity_known) == pytest.approx(
        (score.perplexity, math.exp(-np.mean(known))), 1e-5
    )
    assert 2**result.bits_per_token == pytest.approx(result.perplexity)


def test_eval_agrees_with_training(trained, corpus):
    for split in ("valid", "test"):
        found = word_rnn.load(trained.save).evaluate(corpus / f"play.{split}.txt", unknown="pooled").perplexity
        assert found == pytest.approx(trained.summary[f"{split}_perplexity"], rel=2e-3)


def test_the_originals_models_score_unknown_and_first_words():
    model = LanguageModel(random_checkpoint(words=sorted(WORDS[2:]), tokenizer="classic"))
    empty, line = model.score(["", "zzyzx to"], per_word=True)
    assert (empty.tokens, empty.logprob, line.tokens, line.unknown) == (0, 0, 2, 1)
    assert line.words[0].logprob == pytest.approx(math.log(model.predict("", top=99)[-1].probability), abs=1e-5)


def test_the_cache_sees_only_the_past():
    features, cache = np.eye(2, dtype=np.float32)[[0, 1, 0, 0]], NeuralCache(random_checkpoint(embedding_size=2).model)
    first = cache.probabilities(np.array([7, 8, 7, 9]), Scores(np.log(np.full(4, 0.1)), None, features), [math.log(3)])
    assert first[0] == pytest.approx([0.1, 0, 0.75, 0])
    second = cache.probabilities(np.array([9]), Scores(np.zeros(1), None, features[:1]), [math.log(3)])
    assert second[0] == pytest.approx([0.3])


def test_the_cache_is_fitted_and_helps_on_text_that_repeats_itself(trained, tmp_path, capsys):
    model, nouns = word_rnn.load(trained.save), ("king", "fool")
    valid, test = (write(tmp_path / f"{seed}.txt", play(100, seed, nouns)) for seed in (5, 6))
    fitted = model.evaluate(test, cache=True, valid=valid)
    assert fitted.perplexity < 0.95 * model.evaluate(test).perplexity
    assert model.evaluate(test, cache=True).cache.weight < fitted.cache.weight and not capsys.readouterr().err


def test_spaces_at_the_end_of_a_line_change_no_score():
    assert MODEL.score("to be  ").logprob == MODEL.score("to be").logprob


@pytest.mark.parametrize("tokenizer", ["words", "whitespace", "chars"])
@pytest.mark.parametrize(
    "line", ['The well-known king, "alas" , spoke -- to be.', "  to  be\tor\xa0not", "我很 高兴 king", ""]
)
def test_written_words_share_out_a_lines_score(tokenizer, line):
    model = LanguageModel(random_checkpoint(words=[*SIGNS, " ", "e"], tokenizer=tokenizer))
    score = model.score(line, per_written_word=True)
    assert [word.word for word in score.words] == [*line.split(), "<eos>"]
    assert sum(word.logprob for word in score.words) == pytest.approx(model.score(line).logprob)


def test_a_written_word_is_the_sum_of_its_tokens():
    tokens = MODEL.score("The well-known king, spoke", per_word=True).words
    written = MODEL.score("The well-known king, spoke", per_written_word=True).words
    for word, parts in zip(written, [tokens[:1], tokens[1:4], tokens[4:6], tokens[6:7], tokens[7:]], strict=True):
        assert word.surprisal == pytest.approx(sum(part.surprisal for part in parts))
        assert (word.entropy, word.unknown) == (parts[0].entropy, any(part.unknown for part in parts))


def test_written_words_stay_aligned_where_the_reader_removes_text():
    rules = ReadingRules(clean=True, lowercase=True, strip_punctuation=True)
    model = LanguageModel(with_model(random_checkpoint(), rules=rules))
    written = model.score("<s> THE -- King, spoke </s>", per_written_word=True).words
    the, king, spoke, end = (word.logprob for word in model.score("the king spoke", per_word=True).words)
    assert [word.logprob for word in written] == pytest.approx([0, the, 0, king, spoke, 0, end])


@pytest.mark.parametrize(
    "line",
    ["The _id field and the class_ argument", "to <b>be</b><br>or", "be &amp; _not_", "<s>to</s> be", "a <s>b</s>"],
)
def test_typed_text_is_scored_as_typed(line):
    """By a model that had such marks taken out of its training text."""
    checkpoint = with_model(random_checkpoint(), rules=ReadingRules(records=True, clean=True, strip_markup=True))
    model = LanguageModel(checkpoint)
    score = model.score(line, per_word=True)
    assert "".join(word.word for word in score.words) == line.replace(" ", "") + "<eos>"
    as_it_stands = MODEL.score(line, no_line_end=True).logprob
    stimuli = write(Path("a.json"), json.dumps([{"story": "a", "text": line}]))
    (in_context,) = model.score_table(stimuli, "text", context="story")
    assert [model.start().logprob(line), in_context.logprob] == pytest.approx([as_it_stands] * 2, abs=1e-3)
    assert model.predict(line) == MODEL.predict(line) and model.encode(line) == MODEL.encode(line)


@pytest.mark.parametrize("line", ["<s> to be </s>", "<s>to be</s>", "<|startoftext|>to be<|endoftext|>"])
def test_markers_around_a_line_are_its_start_and_end(line):
    model = LanguageModel(with_model(random_checkpoint(), rules=ReadingRules(clean=True)))
    assert model.score(line).logprob == model.score("to be").logprob


def test_a_prime_is_still_read_without_its_markup():
    model = LanguageModel(with_model(random_checkpoint(), rules=ReadingRules(clean=True, strip_markup=True)))
    assert model.generate("to _be_", 9, seed=0) == model.generate("to be", 9, seed=0).replace("be", "_be_", 1)


def test_a_fragment_is_scored_without_its_line_end():
    whole = MODEL.score("to be", per_word=True)
    fragment = MODEL.score("to be", per_written_word=True, no_line_end=True)
    assert (fragment.tokens, len(fragment.words)) == (2, 2)
    assert fragment.logprob == pytest.approx(whole.logprob - whole.words[-1].logprob)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [(["a", math.nan], "Item 1 .* nan"), ([None], "Item 0 .* None"), (b"a", "b'a'"), (math.nan, "nan")],
)
def test_what_is_not_text_is_named(lines, cause):
    with pytest.raises(WordRnnError, match=cause):
        MODEL.score(lines)


def test_bits_per_character_count_every_character_and_spell_unknown_words(tmp_path):
    line = "The king, zzyzx, spoke."
    file = write(tmp_path / "a.txt", line)
    spelled = MODEL.score(line, unknown="spelled")
    result = MODEL.evaluate(file, unknown="pooled")
    assert result.bits_per_character == pytest.approx(spelled.surprisal / len(line + "\n"), 1e-5)
    assert result.perplexity == pytest.approx(MODEL.score(line, unknown="pooled").perplexity, 1e-5)
    assert MODEL.evaluate(file).perplexity == pytest.approx(spelled.perplexity, 1e-5)


def test_a_table_scored_by_line_gets_a_note(cli, tmp_path):
    save(tmp_path / "save", random_checkpoint())
    result = cli("score", write(tmp_path / "a.csv", "item,text\n1,to be\n"))
    assert [row["text"] for row in table(result.out)] == ["item,text", "1,to be"]
    assert "--column" in result.err


def test_eval_has_no_limit_on_a_line(monkeypatch):
    monkeypatch.setattr("word_rnn.sources.lines.MAX_LINE_CHARACTERS", 100)
    assert MODEL.evaluate(write(Path("a.txt"), "to be " * 500)).tokens == 1001


@pytest.mark.parametrize("command", ["score", "rescore"])
def test_a_line_past_the_limit_is_refused(cli, tmp_path, command):
    save(tmp_path / "save", random_checkpoint())
    result = cli(command, write(tmp_path / "a.txt", "a " * 5_000_000 + "b\n"))
    assert (result.status, result.out) == (1, "")
    assert "10,000,000 characters" in result.err


@pytest.mark.parametrize(
    "command", ["eval a.txt", "score a.txt", "predict The", "rescore a.tsv --references truth.tsv --word_bonus 0"]
)
def test_mix_reaches_every_command(cli, trained, tmp_path, command):
    write(tmp_path / "a.txt", "The king spoke to the fool.\n")
    write(tmp_path / "a.tsv", "a\t-1\tThe king to spoke the fool.\na\t-2\tThe king spoke to the fool.\n")
    write(tmp_path / "truth.tsv", "a\tThe king spoke to the fool.\n")
    mixed, alone = (
        cli(*command.split(), "--save_dir", trained.save, "--json", *mix) for mix in ([], ["--mix", "network"])
    )
    assert json.loads(mixed.out.splitlines()[-1]) != json.loads(alone.out.splitlines()[-1])


def test_the_repr_says_what_the_model_is():
    assert repr(MODEL) == "<LanguageModel: lstm, 2 x 12 units, vocabulary of 15, tokenizer words, mix network>"
