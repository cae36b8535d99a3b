import math
import random

import numpy as np
import pytest

import word_rnn
from tests.helpers import WORDS, play, random_checkpoint, write
from word_rnn import LanguageModel, WordRnnError
from word_rnn.runtime import scoring
from word_rnn.runtime.nbest import Candidate, read_nbest
from word_rnn.runtime.neural_cache import NeuralCache, Stretch
from word_rnn.runtime.rescoring import Rescorer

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
    monkeypatch.setattr(scoring, "_ROWS_AT_ONCE", 16)
    monkeypatch.setattr(scoring, "_TOKENS_AT_ONCE", 50)
    assert [score.logprob for score in MODEL.score(reversed(lines))] == pytest.approx(alone[::-1], rel=1e-5)


def test_a_stream_of_one_line_is_that_lines_score(tmp_path):
    line = "to be zzyzx " * 300
    result, score = MODEL.evaluate(write(tmp_path / "a.txt", line.strip())), MODEL.score(line.strip(), per_word=True)
    known = [word.logprob for word in score.words if not word.unknown]
    assert (result.tokens, result.unknown) == (901, 300)
    assert (result.perplexity, result.perplexity_known) == pytest.approx(
        (score.perplexity, math.exp(-np.mean(known))), 1e-5
    )
    assert 2**result.bits_per_token == pytest.approx(result.perplexity)


def test_eval_agrees_with_training(trained, corpus):
    for split in ("valid", "test"):
        found = word_rnn.load(trained.save).evaluate(corpus / f"play.{split}.txt").perplexity
        assert found == pytest.approx(trained.summary[f"{split}_perplexity"], rel=2e-3)


def test_the_originals_models_score_unknown_and_first_words():
    model = LanguageModel(random_checkpoint(words=sorted(WORDS[2:]), tokenizer="classic"))
    empty, line = model.score(["", "zzyzx to"], per_word=True)
    assert (empty.tokens, empty.logprob, line.tokens, line.unknown) == (0, 0, 2, 1)
    assert line.words[0].logprob == pytest.approx(math.log(model.predict("", top=99)[-1].probability), abs=1e-5)


def test_the_cache_sees_only_the_past():
    features, cache = np.eye(2, dtype=np.float32)[[0, 1, 0, 0]], NeuralCache()
    stretch = Stretch(features, np.array([7, 8, 7, 9]), np.log(np.full(4, 0.1)))
    assert cache.probabilities(stretch, [math.log(3)])[0] == pytest.approx([0.1, 0, 0.75, 0])
    assert cache.probabilities(Stretch(features[:1], np.array([9]), np.zeros(1)), [math.log(3)])[0] == pytest.approx(
        [0.3]
    )


def test_the_cache_is_fitted_and_helps_on_text_that_repeats_itself(trained, tmp_path, capsys):
    model, nouns = word_rnn.load(trained.save), ("king", "fool")
    valid, test = (write(tmp_path / f"{seed}.txt", play(100, seed, nouns)) for seed in (5, 6))
    fitted = model.evaluate(test, cache=True, valid=valid)
    assert fitted.perplexity < 0.95 * model.evaluate(test).perplexity
    assert model.evaluate(test, cache=True).cache.weight < fitted.cache.weight and not capsys.readouterr().err


def test_unknown_candidates_are_flagged_and_come_last():
    ranked = MODEL.predict("to be or not to", candidates=["zzyzx", "be", "bee"])
    assert [(p.word, p.unknown) for p in ranked][2] == ("zzyzx", True) and not ranked[0].unknown
    assert ranked[0].probability > ranked[1].probability


def test_neighbors_are_ranked_by_cosine():
    checkpoint = random_checkpoint()
    table = checkpoint.model.weights["embedding"]
    table[WORDS.index("queen")] = 3 * table[WORDS.index("king")]
    nearest = LanguageModel(checkpoint).neighbors("king", 3)
    assert (len(nearest), nearest[0].word, nearest[0].similarity) == (3, "queen", pytest.approx(1, abs=1e-5))


def test_gibberish_does_not_win_through_the_unknown_word():
    checkpoint = random_checkpoint()
    checkpoint.model.weights["output_bias"][0] = 4
    model, texts = LanguageModel(checkpoint), ["qqq zzz xxx", "the king spoke"]
    assert model.score(texts[0]).logprob > model.score(texts[1]).logprob
    assert Rescorer({"a": [Candidate(0, text) for text in texts]}, model.score).best_texts(1, 0) == {"a": texts[1]}


def test_references_tune_the_weights(trained):
    truths = {"a": "The king spoke to the fool.", "b": "The queen waited for the king."}
    lists = {
        "a": [Candidate(-100, "The king to spoke the fool."), Candidate(-150, truths["a"])],
        "b": [Candidate(-100, "The queen waited for the knight."), Candidate(-900, "queen queen")],
    }
    tuning = Rescorer(lists, word_rnn.load(trained.save).score).tune(truths, None, None)
    assert (tuning.wer_before, tuning.wer_after, tuning.wer_oracle) == (3 / 12, 1 / 12, 1 / 12) and tuning.lm_weight > 1


@pytest.mark.parametrize("line", ["a -1 text", "a\tnan\ttext", "a\t1,5\ttext", "\t1\ttext", "a\t1\t2\ttext"])
def test_a_malformed_nbest_line_is_located(tmp_path, line):
    with pytest.raises(WordRnnError, match="line 3"):
        read_nbest(write(tmp_path / "lists.tsv", f"a\t-1\t\n\n{line}\n"), None)


def test_nbest_quoting_from_r_and_spreadsheets_is_undone(tmp_path):
    lists = read_nbest(write(tmp_path / "a.tsv", '"a"\t"-1"\t"to be"\na\t-2\t"say ""no"""\na\t-3\t"Yes"\n'), None)
    assert lists == {"a": [(-1, "to be"), (-2, 'say "no"'), (-3, '"Yes"')]}


def test_spaces_at_the_end_of_a_line_change_no_score():
    assert MODEL.score("to be  ").logprob == MODEL.score("to be").logprob
