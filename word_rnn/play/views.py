"""What the page shows, as text and HTML. It knows nothing of Gradio."""

import html
import re
from contextlib import suppress
from itertools import pairwise
from typing import Any

from word_rnn.messages import WordRnnError, held_notes, printable
from word_rnn.play.playable import Playable
from word_rnn.predictors.next_words import Prediction
from word_rnn.sampling.punctuation import is_full_stop
from word_rnn.scoring.lines import word_edges
from word_rnn.sources.lines import tidy
from word_rnn.tokens.reader import Reader

MAX_CHARACTERS = 5000
NEXT_WORDS = 10
SAMPLES = 5
DARKEST_BITS = 16  # a word with one chance in 65,536
_EXAMPLE_CHARACTERS = 160
_WHITE_SPACE = re.compile(r"(<eos>|▁|\\t)+")  # as the model names it


def example(model: Playable) -> str:
    """Most of a sentence of the model's own, so that the page opens in the middle of writing."""
    with held_notes():
        sentences = [sample.text.strip() for sample in model.samples(sentences=1, count=20, seed=0)]
    sentence = min(sentences, key=lambda text: abs(len(text) - _EXAMPLE_CHARACTERS), default="")
    most = sentence[: min(len(sentence) * 4 // 5, _EXAMPLE_CHARACTERS)]
    return _escaped(most.rsplit(" ", 1)[0])


def next_words(model: Playable, reader: Reader, text: str) -> str:
    """A half-typed word's endings come first. Each button says what it adds, and how far back from the end."""
    last_line = _checked(text).rpartition("\n")[2]
    *_, begun, space = "", *reader.cut(last_line)
    buttons = []
    with suppress(WordRnnError):  # a model of characters has no words to finish
        for prediction in model.predict(text, NEXT_WORDS, complete=True) if begun[-1:].isalnum() and not space else []:
            if len(prediction.word) <= len(begun):  # from here on, the word is likelier to be whole
                break
            if prediction.word.casefold().startswith(begun.casefold()):  # a button can only add to the text
                buttons.append(_button(prediction, "ending", prediction.word[len(begun) :], 0))
    if not (buttons and model.unknown_words(begun)):
        for prediction in model.predict(text, NEXT_WORDS):
            buttons.append(_button(prediction, "next", *_spaced(model, last_line, prediction.word)))
    return "".join(buttons)


def next_sentence(model: Playable, text: str) -> str:
    """A name or a line of verse has no full stop. It gets its line end, so that the next one is a new one."""
    sentence = model.generate(_checked(text), sentences=1).removeprefix(tidy(text))
    return sentence if is_full_stop(sentence) else sentence + "\n"


def coloured(model: Playable, reader: Reader, text: str) -> str:
    """Each line is scored on its own, as by `word-rnn score`."""
    lines = []
    for score in model.score(_checked(text).split("\n"), per_word=True, no_line_end=True):
        parts = reader.cut(score.text)
        written = parts[1::2]
        edges = word_edges(reader, written, reader.tokens(score.text.rstrip(" ")))
        line = _escaped(parts[0])
        for word, (start, stop), space in zip(written, pairwise(edges), parts[2::2], strict=True):
            own = (score.words or [])[start:stop]
            bits = sum(token.surprisal for token in own)
            line += _shaded(word, bits, any(token.unknown for token in own)) if own else _escaped(word)
            line += _escaped(space)
        lines.append(line)
    return "\n".join(lines)


def samples(model: Playable, prime: str, word: str, temperature: float | None) -> str:
    """Without a temperature, the model draws in the way that suits it best."""
    options: dict[str, Any] = {"sentences": 1, "contains": _checked(word).strip() or None}
    if temperature is not None:
        options["temperature"] = temperature
    # One by one, since the original's models would start all the samples of a batch from the same random word.
    texts = [model.generate(_checked(prime), **options) for _ in range(SAMPLES)]
    return "".join(f"<p><b>{_escaped(prime)}</b>{_escaped(text.removeprefix(prime).rstrip())}</p>" for text in texts)


def legend() -> str:
    scale = " ".join(_shaded(str(bits), bits, False) for bits in range(0, DARKEST_BITS + 1, 4))
    return f"{scale} bits. {_shaded('Underlined', 0, True)} words are unknown to the model."


def remarks(notes: list[str]) -> str:
    return "".join(f"<p>{_escaped(note)}</p>" for note in dict.fromkeys(notes))


def _checked(text: str) -> str:
    if len(text) > MAX_CHARACTERS:
        raise WordRnnError(f"The model reads up to {MAX_CHARACTERS:,} characters here. For more, use the commands.")
    return text


def _spaced(model: Playable, line: str, word: str) -> tuple[str, int]:
    """What a word adds to a line, and how far from its end: a comma goes before a space that was typed."""
    if _WHITE_SPACE.fullmatch(word):
        return word.replace("<eos>", "\n").replace("▁", " ").replace("\\t", "\t"), 0
    written = line.rstrip(" ")
    typed_spaces = len(line) - len(written)
    if not written or (typed_spaces and word[0].isalnum()):
        return word, 0
    if _needs_space(model, written, word):
        return word if typed_spaces else f" {word}", 0
    return word, typed_spaces


def _needs_space(model: Playable, line: str, word: str) -> bool:
    """That depends on the language, so the model is asked."""
    joined, spaced = line + word, f"{line} {word}"
    joined_ids, spaced_ids = model.encode(joined), model.encode(spaced)
    if joined_ids == spaced_ids:  # the model knows only one of the spacings
        return model.decode(spaced_ids[-2:]).endswith(f" {word}")
    if len(joined_ids) != len(spaced_ids):  # two words have run together, unless the space is a token of its own
        return model.vocabulary[spaced_ids[-2]] != "▁"
    joined_score, spaced_score = model.score([joined, spaced], no_line_end=True)
    return spaced_score.logprob > joined_score.logprob


def _button(prediction: Prediction, kind: str, addition: str, back: int) -> str:
    word = _escaped(prediction.word)
    label = "↵" if prediction.word == "<eos>" else word
    chance = f"{prediction.probability:.0%}" if prediction.probability >= 0.01 else "&lt;1%"
    data = f'data-word="{word}" data-adds="{_escaped(addition)}" data-back="{back}"'
    return f'<button type="button" class="{kind}" {data}>{label} <small>{chance}</small></button>'


def _shaded(word: str, bits: float, unknown: bool) -> str:
    """With a `tabindex`, a tap gives it the focus, and the style then shows its title."""
    kind = "unknown" if unknown else "known"
    style = f"--strength: {min(bits / DARKEST_BITS, 1):.2f}"
    return f'<span class="{kind}" style="{style}" title="{bits:.1f} bits" tabindex="-1">{_escaped(word)}</span>'


def _escaped(text: str) -> str:
    """Braces too, since Gradio's HTML component is a template."""
    return html.escape(printable(text)).replace("{", "&#123;")
