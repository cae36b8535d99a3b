"""How much typing the base's suggestions save, and how long they take."""

import re
from collections.abc import Callable
from functools import partial

import word_rnn
from benchmarks.harness import Bench, median_milliseconds, print_table
from word_rnn.predictors.states import State

SUGGESTIONS = 3
LOOKED_AT = 30  # marks are among the likeliest too, and are not offered
_WORD = re.compile(r"\w+(?:['’]\w+)*")


def keyboard(bench: Bench) -> None:
    """Key presses saved on chat messages, and the time of a suggestion after a short text and a long one."""
    model = word_rnn.load(base="english")
    messages = (bench.data / "modern/messages.txt").read_text("utf-8").splitlines()
    savings = []
    for name, offers_again in {"The three likeliest words": True, "The same, but none twice": False}.items():
        saved = sum(presses_saved(model, message, offers_again) for message in messages)
        savings.append([name, f"{saved / sum(map(len, messages)):.1%}"])
    print_table(["Offered", "Key presses saved"], savings)

    blog = (bench.data / "modern/blog/test.txt").read_text("utf-8").split(" ")
    jobs: list[Callable[[State], object]] = [
        lambda state: state.after("the").logprobs(),
        lambda state: state.after("the").predict(SUGGESTIONS),
        lambda state: state.predict(SUGGESTIONS, "s"),
    ]
    rows = []
    for length in (2, 2000):
        state = model.start(" ".join(blog[:length]))
        times = [median_milliseconds(partial(job, state)) for job in jobs]
        rows.append([f"{length:,} words", *(f"{each:.1f} ({each / times[0]:.2f}×)" for each in times)])
    print_table(["Text so far", "One step, ms", "A step and its suggestions", "Each further letter"], rows)


def presses_saved(model: word_rnn.LanguageModel, message: str, offers_again: bool) -> int:
    """Before each letter of a word, some are offered. One press takes the right one, in any case, with its space."""
    saved = 0
    for word in _WORD.finditer(message):
        state = model.start(message[: word.start()])
        typed = word[0]
        passed_over: list[str] = []
        for letters in range(len(typed)):
            likeliest = [each.word.casefold() for each in state.predict(LOOKED_AT, typed[:letters])]
            offers = [each for each in likeliest if _WORD.match(each) and each not in passed_over][:SUGGESTIONS]
            if typed.casefold() in offers:
                saved += len(typed) - letters - 1 + message.startswith(" ", word.end())
                break
            if not offers_again:
                passed_over += offers
    return saved
