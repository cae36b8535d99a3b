"""`tokenizer.json` reads and writes text as the model does."""

import json
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

import word_rnn
from tests.browser import EXAMPLE, needs_npm
from tests.helpers import SHARED, as_language_model, needs_shared, random_model
from word_rnn.export.tokenizer.file import tokenizer_json
from word_rnn.sources.rules import ReadingRules
from word_rnn.tokens.tokenizers import TOKENIZERS

KNOWN = [
    "He said: “I don’t know… it's 3.50, or $4 (maybe) — well-off people pay.” ‘Why?’ she asked...",
    "ANNA:\n    To be,or not -- that is [the] question!?\n\tO’Neill’s snake_case #tag @ben a@b 12:30 a/b",
    "宝玉笑道：“你好吗？”我用 Python 写了3个程序。 これはテスト、です。 ที่นี่ is here",
    "Café naïve Привет, мир! नमस्ते दुनिया। I ❤️you 👍🏽👍🏽 🇫🇷🇩🇪 👩‍👩‍👧 <unk> (<unk>), 100% so ...and",
]
OTHERS = [
    "",
    "  ",
    "\nHe said ,  \"I don't KNOW... it’s ( maybe ) well – off\" . 'Why' ‐ she\r\nasked\xa0the ",
    "\ufeffCafe\u0301 pe\u200bople, Zqx's https://example.org/a?b=c&d, ann.b@example.org. （Python）！",
]
CLEAN = ReadingRules(clean=True)
KINDS = {
    "prose": ("words", replace(CLEAN, layout="prose")),
    "lines": ("words", CLEAN),
    "items": ("words", replace(CLEAN, layout="items")),
    "raw": ("words", ReadingRules()),
    "plain": ("words", replace(CLEAN, lowercase=True, strip_punctuation=True)),
    "whitespace": ("whitespace", CLEAN),
    "chars": ("chars", CLEAN),
    "classic": ("classic", ReadingRules()),
}


def model_of(kind):
    """It knows the tokens of KNOWN."""
    name, rules = KINDS[kind]
    tokenizer = TOKENIZERS[name].with_indentation() if rules.keeps_indentation else TOKENIZERS[name]
    text = "\n".join(KNOWN) + ("\u2028x" if rules.has_items else "")
    first = [] if name == "classic" else ["<unk>", "\n"]
    words = dict.fromkeys(first + tokenizer.split(text.lower() if rules.lowercase else text))
    return replace(random_model(list(words), name), rules=rules)


def opened(model):
    return Tokenizer.from_str(tokenizer_json(model)).compile()


@pytest.mark.parametrize("kind", KINDS)
def test_it_gives_the_models_ids_and_turns_them_back(kind):
    model = model_of(kind)
    ours, theirs = as_language_model(model), opened(model)
    for text in KNOWN + OTHERS:
        ids = ours.encode(text)
        assert theirs.encode(text).ids == [len(model.vocabulary) if each < 0 else each for each in ids], text
        if -1 not in ids:
            assert theirs.decode(ids) == ours.decode(ids)


PIECES = [*"  \n.,:-\"'’“”()$#@_…。3", "He", "don’t", "you", "宝", "👍🏽", "<unk>"]


@pytest.mark.parametrize("kind", ["prose", "raw"])
def test_on_any_jumble_of_words_and_signs(kind):
    model = model_of(kind)
    ours, theirs = as_language_model(model), opened(model)

    @given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
    def check(text):
        assert theirs.encode(text).ids == ours.encode(text)

    check()


@needs_shared
def test_the_base_reads_real_text_alike(cli):
    cli("export", "--base", "english", "--format", "onnx", "--output", "base")
    ours, theirs = word_rnn.load(base="english"), Tokenizer.from_file("base.tokenizer.json").compile()
    names = ["modern/messages.txt", "modern/blog/test.txt", "modern/moods.csv", "fine_tuning/pride/test.txt"]
    lines = [line for name in names for line in (SHARED / "data" / name).read_text("utf-8").splitlines()[:400]]
    assert np.mean([theirs.encode(line).ids == ours.encode(line) for line in lines]) >= 0.999


@needs_npm
@pytest.mark.parametrize("kind", ["lines", "plain", "whitespace", "chars"])
def test_javascript_reads_it_as_rust_does(kind):
    model = model_of(kind)
    Path("tokenizer.json").write_text(tokenizer_json(model))
    script = f"""
        import {{ Tokenizer }} from "@huggingface/tokenizers";
        import {{ readFileSync }} from "fs";
        const file = JSON.parse(readFileSync({json.dumps(str(Path("tokenizer.json").resolve()))}));
        const tokenizer = new Tokenizer(file, {{ clean_up_tokenization_spaces: false }});
        const ids = {json.dumps(KNOWN + OTHERS[2:])}.map((text) => tokenizer.encode(text).ids);
        console.log(JSON.stringify(ids.map((each) => [each, tokenizer.decode(each)])));
    """
    printed = subprocess.check_output(["node", "--input-type=module", "-e", script], cwd=EXAMPLE)
    rust = opened(model)
    all_ids = [rust.encode(text).ids for text in KNOWN + OTHERS[2:]]
    assert json.loads(printed) == [[ids, rust.decode(ids)] for ids in all_ids]
