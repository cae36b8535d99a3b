"""Made-up prose, and ways to see what a file's reading gives."""

import random
import textwrap

from tests.helpers import write
from word_rnn.data.checks import preview
from word_rnn.data.corpus import TokenStream, choose_vocabulary
from word_rnn.data.preparing import read_corpus
from word_rnn.data.settings import TextSettings
from word_rnn.tokens.reader import Reader

_WORDS = ["the", "a", "old", "miller", "walked", "slowly", "towards", "river", "and", "saw", "nothing", "of", "her"]


def sentences(count, seed=0):
    chance = random.Random(seed)
    return [" ".join(chance.choices(_WORDS, k=chance.randint(7, 14))).capitalize() + "." for _ in range(count)]


def paragraphs(count=20):
    return [" ".join(sentences(1 + number % 6, seed=number)) for number in range(count)]


def wrapped(texts, width=70, between="\n\n", **options):
    return between.join(textwrap.fill(text, width, **options) for text in texts) + "\n"


def read_path(path, **settings):
    return read_corpus(TextSettings(data_dir=str(path), **settings))


def read_file(path, content, **settings):
    return read_path(write(path, content), **settings)


def lines_of(splits, excerpt=None):
    """The lines, paragraphs or items of an excerpt, or else of all that was read. A break inside an item is `|`."""
    text = splits.train.text
    spans = excerpt.spans if excerpt else [(0, len(text))]
    tokens = [text.words[index] for start, stop in spans for index in text.mapped()[start:stop]]
    return splits.tokenizer.join(tokens).replace("\u2028", "|").split("\n")[:-1]


def said(splits):
    return "\n".join(splits.decisions + preview(splits))


def vocabulary_of(splits):
    return choose_vocabulary(splits.train, 50_000, 1)


def reader_of(splits):
    vocabulary = vocabulary_of(splits)
    return Reader(splits.rules, splits.tokenizer, vocabulary, TokenStream(splits.train, vocabulary).counts)
