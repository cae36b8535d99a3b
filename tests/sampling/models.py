"""Models of made-up texts, which need no training: their counts do the talking."""

import functools
import random
import re
from dataclasses import replace

from tests.helpers import as_language_model, mixed_model, play
from word_rnn.predictors.gate import UNFITTED

NAMES = ["anna", "ben", "carla", "dan", "elsa", "finn", "greta", "hans", "ida", "jon"]


def story(opening="“", closing="”"):
    chance = random.Random(0)

    def clause():
        who = chance.choice(["Mr. Fox", "The king", "A well-known fool", "Nell", "The King"])
        what = chance.choice(["boat", "lamp (the old one)", "door", "coat", "horse"])
        return f"{who} {chance.choice(['saw', 'sold', 'lost', 'hid'])} the {chance.choice(['red', 'wet'])} {what}"

    def sentence():
        speech = f"{opening}{clause()}. {clause()}!{closing}"
        return chance.choice([f"{clause()}.", f"{clause()}.", speech, f"{speech} cried she."])

    return "".join(" ".join(sentence() for _ in range(chance.randint(1, 4))) + "\n\n" for _ in range(150))


def narration():
    return re.findall(r"(?:Nell|The king|A well-known fool) \w+ the \w+ \w+\.", story())


def verse(stanzas=300):
    """Four lines to a stanza, and a chorus after every other one. Few lines come twice."""
    chance = random.Random(0)
    slots = [[f"{kind}{letter}" for letter in "abcdefgh"] for kind in ("Who", "did", "it", "with", "this", "there")]
    chorus = "Whoa dida ita witha thisa therea\nWhob didb itb withb thisb thereb"
    made = ["\n".join(" ".join(map(chance.choice, slots)) for _ in range(4)) for _ in range(stanzas)]
    return "\n\n".join(stanza if number % 3 else chorus for number, stanza in enumerate(made)) + "\n"


def counting_model(text, by_context=(11, 12, 13, 14), **options):
    model = mixed_model(text, **options)[0]
    # The longer a context, the more it counts. The network and the smoothed counts only fill the gaps.
    biases = {"counts": [0, 3, *by_context], "all": [0, 3, *by_context, 3, 3, 3]}
    return replace(model, mixture={mix: UNFITTED.to_json() | {"bias": bias} for mix, bias in biases.items()})


@functools.cache
def stored(kind="story", *marks):
    if kind == "names":
        return counting_model("\n".join(NAMES * 300), tokenizer="chars", layout="items")
    if kind == "story":
        return counting_model(story(*marks))
    if kind == "narration":
        return counting_model("\n\n".join(" ".join(narration()[start::60]) for start in range(60)))
    if kind == "verse":
        return counting_model(verse(), by_context=(11, 12, 12, 11), layout="lines")
    return counting_model(play(), layout="lines")


def by_its_counts(model):
    return as_language_model(model, mix="counts")


def model(*kind):
    return by_its_counts(stored(*kind))


def texts(*kind, prime="", **options):
    return [sample.text for sample in model(*kind).samples(prime, **{"count": 12, "seed": 0} | options)]
