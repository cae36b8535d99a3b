import json
import math

import pytest

import word_rnn
from tests.helpers import random_checkpoint, save, write
from word_rnn import LanguageModel, WordRnnError
from word_rnn.scoring.unknown_warning import warn_of_unknown
from word_rnn.tokens.vocabulary import Vocabulary

VOCABULARY = Vocabulary(["<unk>", "\n", "the", "king", "spoke", "to", "queen", "do", "n't", "well", "known"])


def test_a_new_model_spells_unknown_words_everywhere(trained):
    model = word_rnn.load(trained.save)
    short, long = model.score(["The kong", "The kongqueenfool"], per_word=True)
    assert short.logprob > long.logprob
    assert model.predict("The", candidates="kong")[0].probability == pytest.approx(
        math.exp(short.words[1].logprob), 1e-3
    )
    assert model.start("The").logprob("kong") == pytest.approx(short.words[1].logprob, abs=1e-3)

    pooled = {score.logprob for score in model.score(["The kong", "The kongqueenfool"], unknown="pooled")}
    assert len(pooled) == 1
    assert pooled.pop() == pytest.approx(model.score("The <unk>").logprob, abs=1e-3)


def test_an_unknown_word_that_comes_again_is_not_spelled_again(trained, tmp_path):
    model = word_rnn.load(trained.save)
    text = "The kongqueenfool and the kongqueenfool"
    line = model.score(text, per_word=True)
    again = line.words[4].logprob
    assert again > line.words[1].logprob + 10
    context = text.removesuffix(" kongqueenfool")
    assert model.start(context).logprob("kongqueenfool") == pytest.approx(again, abs=1e-3)
    assert math.log(model.predict(context, candidates="kongqueenfool")[0].probability) == pytest.approx(again, abs=1e-3)
    assert model.score([text, text])[1].logprob == pytest.approx(line.logprob, abs=1e-3)

    rows = [f"{story},{word}" for word in text.split() for story in "ab"]
    table = write(tmp_path / "a.csv", "\n".join(["story,word", *rows]))
    scores = list(model.score_table(table, "word", context="story"))
    assert [row.logprob for row in scores[-2:]] == pytest.approx([again, again], abs=1e-3)


def test_eval_remembers_an_unknown_word_across_a_long_text(trained, tmp_path):
    model = word_rnn.load(trained.save)

    def spelling_bits(text):
        path = write(tmp_path / "a.txt", text)
        spelled, pooled = (model.evaluate(path, unknown=rule) for rule in ("spelled", "pooled"))
        return (spelled.bits_per_token - pooled.bits_per_token) * spelled.tokens

    once = "kongqueenfool" + " the" * 600
    assert 0 < spelling_bits(f"{once} kongqueenfool") - spelling_bits(once) < 6


def test_a_model_without_spelling_pools_unless_asked():
    model = LanguageModel(random_checkpoint())
    assert model.score("zzyzx").logprob == model.score("qq").logprob
    assert model.score("zzyzx", unknown="spelled").logprob < model.score("qq", unknown="spelled").logprob
    with pytest.raises(WordRnnError, match="spelled, pooled"):
        model.score("a", unknown="guessed")


@pytest.mark.parametrize(
    ("text", "cause", "commonest"),
    [
        ("THE KING spoke to THE queen", "case", "THE KING"),
        ("the king , the queen . the king ,", "punctuation", ", ."),
        ("the king, the queen, spoke", "punctuation", "king, queen,"),
        ("the well-known king do'nt", "tokenisation", "well-known"),
        ("der König sprach zu der Königin", "another language", "der König"),
        ("the king spoke to the bishop " * 2 + "to the abbot", "words that the training text lacks", "bishop abbot"),
        ("The king spoke to the queen . " * 9, "case and punctuation", "The ."),
    ],
)
def test_the_warning_names_the_commonest_words_and_the_cause(capsys, text, cause, commonest):
    warn_of_unknown(VOCABULARY, text.split())
    first, second = capsys.readouterr().err.splitlines()
    assert f"most often: {commonest}" in first
    assert f"cause is {cause}:" in second


@pytest.mark.parametrize("text", ["", "the bishop", "<unk> <unk> <unk>", "the king spoke " * 50 + "The abbot The monk"])
def test_a_few_unknown_words_get_no_warning(capsys, text):
    warn_of_unknown(VOCABULARY, text.split())
    assert not capsys.readouterr().err


def test_eval_finds_gibberish_far_worse_than_english(cli, tmp_path):
    def perplexity(text, *flags):
        result = cli("eval", write(tmp_path / "a.txt", text), "--base", "english", "--json", *flags)
        return json.loads(result.out)["perplexity"]

    gibberish = " ".join(f"zq{first}{second}x" for first in "abcdefghij" for second in "klmnopqrst")
    story = "It was late when we came home, and the house was dark."
    assert perplexity(gibberish, "--unknown", "pooled") < perplexity(story) < perplexity(gibberish) / 1000


@pytest.mark.parametrize(
    "command",
    [
        ["score", "a.txt"],
        ["score", "a.csv", "--column", "text"],
        ["eval", "a.txt"],
        ["rescore", "a.tsv"],
        ["predict", "THE KING"],
        ["predict", "", "--candidates", "KING", "QUEEN"],
        ["sample", "--prime", "THE KING"],
    ],
)
def test_every_command_warns_once(cli, tmp_path, command):
    save(tmp_path / "save", random_checkpoint())
    write(tmp_path / "a.txt", "THE KING SPOKE\n" * 20)
    write(tmp_path / "a.csv", "id,text\n1,THE KING SPOKE\n")
    write(tmp_path / "a.tsv", "a\t-1\tThe King Spoke\na\t-2\tThe Kingspoke\n")
    assert cli(*command).err.count("cause is case") == 1
