"""What the page shows, as text and HTML. It uses only the public `LanguageModel`, and knows nothing of Gradio."""

import html
import re
from typing import Any

from word_rnn.errors import WordRnnError
from word_rnn.language_model import LanguageModel
from word_rnn.messages import held_notes, printable

MAX_CHARACTERS = 5000
NEXT_WORDS = 10
SAMPLES = 5
DARKEST_BITS = 16  # a word with one chance in 65,536
_EXAMPLE_CHARACTERS = 160
_WHITE_SPACE = re.compile(r"(<eos>|▁|\\t)+")  # as the model names it


def example(model: LanguageModel) -> str:
    """Most of a sentence of the model's own, so that the page opens in the middle of writing."""
    with held_notes():
        sentences = [sample.text.strip() for sample in model.samples(sentences=1, count=20, seed=0)]
    sentence = min(sentences, key=lambda text: abs(len(text) - _EXAMPLE_CHARACTERS), default="")
    most = sentence[: min(len(sentence) * 4 // 5, _EXAMPLE_CHARACTERS)]
    return most.rsplit(" ", 1)[0]


def next_words(model: LanguageModel, text: str) -> str:
    buttons = []
    for prediction in model.predict(_checked(text), top=NEXT_WORDS):
        word = _escaped(prediction.word)
        label = "↵" if prediction.word == "<eos>" else word
        chance = f"{prediction.probability:.0%}" if prediction.probability >= 0.01 else "&lt;1%"
        buttons.append(f'<button type="button" data-word="{word}">{label} <small>{chance}</small></button>')
    return "".join(buttons)


def with_word(model: LanguageModel, text: str, word: str) -> str:
    """The text and then the word. Whether a space goes between them depends on the language, so the model is asked."""
    if _WHITE_SPACE.fullmatch(word):
        word = word.replace("<eos>", "\n").replace("▁", " ").replace("\\t", "\t")
    _checked(text + word)
    if word.isspace() or not text or text[-1].isspace():
        return text + word
    line = text.rpartition("\n")[2]
    return f"{text} {word}" if _needs_space(model, line, word) else text + word


def with_sentence(model: LanguageModel, text: str) -> str:
    return model.generate(_checked(text), sentences=1)


def coloured(model: LanguageModel, text: str) -> str:
    """Each line is scored on its own, as by `word-rnn score`."""
    lines = []
    for score in model.score(_checked(text).split("\n"), per_word=True, no_line_end=True):
        rest = score.text.lower()  # what the tokens so far have not covered; it tells where the spaces were
        pieces = []
        for token in score.words or []:
            if _WHITE_SPACE.fullmatch(token.word):
                continue
            if rest[:1].isspace():
                pieces.append(" ")
            pieces.append(_shaded(token.word, token.surprisal, token.unknown))
            start = max(0, rest.find(token.word.lower()))
            rest = rest[start + len(token.word) :]
        lines.append("".join(pieces))
    return "<br>".join(lines)


def samples(model: LanguageModel, prime: str, temperature: float | None) -> str:
    """Without a temperature, the model draws in the way that suits it best."""
    options: dict[str, Any] = {} if temperature is None else {"temperature": temperature}
    paragraphs = []
    for sample in model.samples(_checked(prime), sentences=1, count=SAMPLES, **options):
        continuation = sample.text.removeprefix(prime)
        start = sample.text.removesuffix(continuation)
        paragraphs.append(f"<p><b>{_escaped(start)}</b>{_escaped(continuation.rstrip())}</p>")
    return "".join(paragraphs)


def legend() -> str:
    scale = " ".join(_shaded(str(bits), bits, False) for bits in range(0, DARKEST_BITS + 1, 4))
    return f"{scale} bits. {_shaded('Underlined', 0, True)} words are unknown to the model."


def remarks(notes: list[str]) -> str:
    return "".join(f"<p>{_escaped(note)}</p>" for note in dict.fromkeys(notes))


def _checked(text: str) -> str:
    if len(text) > MAX_CHARACTERS:
        raise WordRnnError(f"The page takes up to {MAX_CHARACTERS:,} characters. For more, use the commands.")
    return text


def _needs_space(model: LanguageModel, line: str, word: str) -> bool:
    joined, spaced = line + word, f"{line} {word}"
    joined_ids, spaced_ids = model.encode(joined), model.encode(spaced)
    if joined_ids == spaced_ids:  # the model knows only one of the spacings
        return model.decode(spaced_ids[-2:]).endswith(f" {word}")
    if len(joined_ids) != len(spaced_ids):  # two words have run together, unless the space is a token of its own
        return model.vocabulary[spaced_ids[-2]] != "▁"
    joined_score, spaced_score = model.score([joined, spaced], no_line_end=True)
    return spaced_score.logprob > joined_score.logprob


def _shaded(word: str, bits: float, unknown: bool) -> str:
    strength = min(bits / DARKEST_BITS, 1)
    kind = "unknown" if unknown else "known"
    return f'<span class="{kind}" style="--strength: {strength:.2f}" title="{bits:.1f} bits">{_escaped(word)}</span>'


def _escaped(text: str) -> str:
    """Braces too, since Gradio's HTML component is a template."""
    return html.escape(printable(text)).replace("{", "&#123;")
