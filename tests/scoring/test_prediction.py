import math
from pathlib import Path

import pytest

import word_rnn
from tests.helpers import WORDS, random_checkpoint, save
from tests.scoring.models import SIGNS, table
from word_rnn import LanguageModel, WordRnnError


def probabilities(predictions):
    return {each.word: each.probability for each in predictions}


def model_that_prefers(*tokens):
    checkpoint = random_checkpoint(words=SIGNS)
    for token in tokens:
        checkpoint.model.weights["output_bias"][SIGNS.index(token)] = 6
    return LanguageModel(checkpoint)


@pytest.mark.parametrize(("tokenizer", "words"), [("words", [*SIGNS, " "]), ("chars", [*WORDS[:2], *'tobe ,"\t'])])
@pytest.mark.parametrize("context", ["", "to be,", '"', "to -- ", "to be\n"])
def test_every_listed_word_is_as_likely_as_a_candidate(tokenizer, words, context):
    model = LanguageModel(random_checkpoint(words=words, tokenizer=tokenizer))
    listed = probabilities(model.predict(context, top=99))
    ranked = model.predict(context, candidates=listed)
    assert "<eos>" in listed and not any(each.unknown for each in ranked)
    assert probabilities(ranked) == pytest.approx(listed, rel=1e-4)


def test_wherever_a_line_is_cut_its_next_word_has_the_probability_that_score_gives():
    model = model_that_prefers('"\r')
    line = '"The well-known king -- to be.'
    cut = 0
    for word in model.score(line, per_word=True).words:
        cut = len(line) if word.word == "<eos>" else line.index(word.word, cut)
        if word.word not in ('"', "--"):  # those have several spacings, which `predict` adds up
            (predicted,) = model.predict(line[:cut], candidates=[word.word])
            assert math.log(predicted.probability) == pytest.approx(word.logprob, abs=1e-4), line[:cut]
            assert model.start(line[:cut]).logprob(word.word) == pytest.approx(word.logprob, abs=1e-4)
        cut += len(word.word)


@pytest.mark.parametrize("prime", ['"', "to -- ", "to --", "to be,"])
def test_sample_goes_on_from_a_sign_as_predict_does(prime):
    model = model_that_prefers('"\r', " -- ")
    (sample,) = model.samples(prime, n=1, temperature=0)
    assert sample.logprob == pytest.approx(model.start(prime).logprobs()[1:].max(), abs=1e-4)


def test_a_sign_has_the_probability_of_all_its_spacings():
    model = model_that_prefers()
    state = model.start("to be")
    quote = sum(math.exp(state.logprob(token)) for token in ('"', '▁"', '"⁀'))
    assert model.predict("to be", candidates='"')[0].probability == pytest.approx(quote, 1e-4)
    phrase = sum(math.exp(state.logprob(token) + state.after(token).logprob("The")) for token in ('▁"', '"⁀'))
    assert model.predict("to be", candidates='"The')[0].probability == pytest.approx(phrase, 1e-4)


def test_a_straight_quote_can_be_either_of_a_models_curly_ones():
    checkpoint = random_checkpoint(words=[*WORDS, "“", " “", "”"])
    checkpoint.model.weights["output_bias"][len(WORDS)] = 6
    model = LanguageModel(checkpoint)
    assert model.predict('"') == model.predict("“") != model.predict("”")
    quotes = probabilities(model.predict("to", candidates=['"', "“", "”"]))
    assert quotes['"'] == pytest.approx(quotes["“"] + quotes["”"], 1e-4)


def test_spaces_around_a_candidate_change_nothing():
    plain, spaced = (model_that_prefers().predict("to", candidates=word)[0] for word in ("be", " be "))
    assert (spaced.probability, spaced.unknown) == (plain.probability, False)


def test_unknown_candidates_are_flagged_and_come_last():
    ranked = model_that_prefers().predict("to be or not to", candidates=["zzyzx", "be", "bee"])
    assert [(each.word, each.unknown) for each in ranked][2] == ("zzyzx", True) and not ranked[0].unknown
    assert ranked[0].probability > ranked[1].probability


def test_a_half_typed_word_is_completed_by_what_may_follow_the_words_before_it():
    model = model_that_prefers()
    following = probabilities(model.predict("or not to", top=99))
    total = following["be"] + following["bee"]
    expected = {"be": following["be"] / total, "bee": following["bee"] / total}
    assert probabilities(model.predict("or not to b", complete=True)) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("context", ["", "to be ", "to be,"])
def test_with_no_word_begun_any_word_may_come(context):
    model = model_that_prefers()
    assert model.predict(context, complete=True) == model.predict(context)


def test_the_command_completes_or_says_why_not(cli):
    save(Path("save"), random_checkpoint())
    found = cli("predict", "the que", "--complete")
    assert [row["word"] for row in table(found.out)] == ["queen"] and not found.err
    assert "no word that begins so" in cli("predict", "the zz", "--complete").err
    assert "only one of them" in cli("predict", "the que", "--complete", "--candidates", "queen").err
    save(Path("letters"), random_checkpoint(words=[*WORDS[:2], *"tobe"], tokenizer="chars"))
    assert "Leave out --complete" in cli("predict", "to", "--complete", "--save_dir", "letters").err


def test_neighbors_are_ranked_by_cosine():
    checkpoint = random_checkpoint()
    table = checkpoint.model.weights["embedding"]
    table[WORDS.index("queen")] = 3 * table[WORDS.index("king")]
    nearest = LanguageModel(checkpoint).neighbors("king", 3)
    assert (len(nearest), nearest[0].word, nearest[0].similarity) == (3, "queen", pytest.approx(1, abs=1e-5))


@pytest.mark.parametrize(
    ("word", "cause"),
    [("King", "knows 'king'"), ("zzyzx", "--valid_fraction 0.*--vocab_size"), ("the king", "2 tokens")],
)
def test_a_word_without_neighbors_gets_the_cause(trained, word, cause):
    with pytest.raises(WordRnnError, match=cause):
        word_rnn.load(trained.save).neighbors(word)
