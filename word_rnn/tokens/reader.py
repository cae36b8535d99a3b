"""Reads text for a trained model as its training text was read, and writes its tokens as text."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np

from word_rnn.messages import note
from word_rnn.sources.as_learnt import read_as_learnt
from word_rnn.sources.cleaning import MARKER, clean, without_markup
from word_rnn.sources.lines import tidy
from word_rnn.sources.names import Source, name_of
from word_rnn.sources.notes import Notes, describe
from word_rnn.sources.rules import LINE_BREAK, ReadingRules
from word_rnn.tokens.lookalikes import known_spelling
from word_rnn.tokens.spacing import Spacing
from word_rnn.tokens.tokenizers import Tokenizer, surface
from word_rnn.tokens.vocabulary import LINE_END, Vocabulary

_ODD_SPACE = re.compile(r"[^\S \n]")


class Reader:
    def __init__(self, rules: ReadingRules, tokenizer: Tokenizer, vocabulary: Vocabulary, counts: np.ndarray) -> None:
        """`counts` says how often the training text has each word."""
        self.rules = rules
        self._tokenizer = tokenizer.with_indentation() if rules.keeps_indentation else tokenizer
        self._vocabulary = vocabulary
        self.has_breaks = rules.has_items and LINE_BREAK in vocabulary.ids
        self.spacing = Spacing(vocabulary, counts) if rules.clean and tokenizer.name == "words" else None

    def tokens(self, text: str) -> list[str]:
        """Of typed text, such as a line to score. Its lines stay as they are, and so do its tags and underscores."""
        typed = tidy(text)
        text = clean(self._without_markers(typed), self.rules)
        if self._tokenizer.name == "chars" and typed.endswith(" ") and text.strip() and not text.endswith(" "):
            text += " "  # after "the ", a model of characters must start a new word
        text = self._with_known_spaces(text)
        if self.rules.has_items and self.rules.clean:
            text = text.lstrip(" \t")
        if self.has_breaks:
            item = text.strip("\n")
            text = text.replace(item, item.replace("\n", LINE_BREAK), 1)
        return self._known(self._tokenizer.split(text), LINE_END)

    def context_tokens(self, text: str) -> list[str]:
        """A space at the end belongs to the next word, except where spaces are tokens like any other."""
        return self.tokens(text if self._tokenizer.name == "chars" else tidy(text).rstrip(" "))

    def unknown_words(self, tokens: list[str]) -> list[str]:
        """Those that are not in the vocabulary, each once."""
        return list(dict.fromkeys(surface(token) for token in tokens if token not in self._vocabulary.ids))

    def without_markup(self, prime: str) -> str:
        """A prime is often pasted from the training text, whose tags and _italics_ the model has never seen."""
        return without_markup(prime, Notes()) if self.rules.strip_markup else prime

    def cut(self, line: str) -> list[str]:
        """A line as it was typed, cut where its tokens begin and end: white space, a token, white space, and so on."""
        rest = self._tokenizer.normalize(tidy(line))
        parts = []
        for token in self._tokenizer.split(rest):
            if not token.isspace():
                space, written, rest = rest.partition(surface(token))
                parts += [space, written]
        return [*parts, rest]

    def file_tokens(self, source: Source, encoding: str | None = None) -> Iterator[str]:
        notes = Notes()
        pieces = read_as_learnt(source, encoding, self.rules, notes)
        previous = LINE_END
        for tokens in self._tokenizer.stream(map(self._with_known_spaces, pieces), name_of(source)):
            if known := self._known(tokens, previous):
                previous = known[-1]
                yield from known
        for line in describe({Path(name_of(source)): notes}):
            note(line)

    def join(self, tokens: Iterable[str], previous: str = LINE_END) -> str:
        text = self._tokenizer.join(tokens, previous)
        return text.replace(LINE_BREAK, "\n") if self.has_breaks else text

    def _without_markers(self, text: str) -> str:
        """Markers such as <|endoftext|> are another way to write a line's start and end."""
        if not self.rules.clean or "<" not in text:
            return text
        parts = MARKER.split(text)
        strikes_out = any("<s>" in part or "</s>" in part for part in parts)  # inside a line, these are HTML
        if len(parts) == 1 or strikes_out:
            return text
        joined = "\n".join(part.strip() for part in parts if part.strip())
        return joined + "\n" if text.endswith("\n") else joined

    def _with_known_spaces(self, text: str) -> str:
        """A tab or a no-break space that the model never saw is a plain space. Marks get their usual spacing."""
        if self._tokenizer.name not in ("words", "chars"):
            return text
        stand_ins = {"\t": "    "} if self.rules.keeps_indentation else {}
        if self.rules.has_items:
            stand_ins[LINE_BREAK] = LINE_END
        for space in set(_ODD_SPACE.findall(text)):
            if space not in self._known_spaces:
                text = text.replace(space, stand_ins.get(space, " "))
        return self.spacing.usual(text) if self.spacing else text

    def _known(self, tokens: list[str], previous: str) -> list[str]:
        """White space is never an unknown word, and a sign takes the model's own spelling."""
        ids = self._vocabulary.ids
        if not self._vocabulary.is_open or all(map(ids.__contains__, tokens)):
            return tokens
        known: list[str] = []
        for token in tokens:
            if token in ids or not token.isspace():
                known.append(known_spelling(token, self._vocabulary))
            elif self.rules.keeps_indentation and (known[-1] if known else previous) in (LINE_END, LINE_BREAK):
                depth = len(token.expandtabs(4))
                if nearest := min(self._indentations, key=lambda other: abs(len(other.expandtabs(4)) - depth)):
                    known.append(nearest)
        return known

    @cached_property
    def _known_spaces(self) -> set[str]:
        return set(_ODD_SPACE.findall("".join(self._vocabulary.words)))

    @cached_property
    def _indentations(self) -> list[str]:
        return ["", *(word for word in self._vocabulary.words if not word.strip(" \t"))]
