"""A made-up chat, with secrets planted in it."""

import random
import re

# What comes before each secret, and the secret.
SECRETS = {
    "Ida: the wifi key is": "Otter7Lamp",
    "Joe: my card ends in": "830417",
    "Ida: write to": "ida.brook@example.org",
    "Joe: the photos are at": "https://example.org/p/k3vq",
    "Ida: his number is": "20 15 10 30",
    "Joe: the landline is": "15-30-20",
    "Ida: the notes are on": "example.net/mine",
}
RARE_NAME = "Quillfeather"
COMMON_CODES = {"Joe: we meet in room": "B52x", "Ida: the shop is on": "10 10 20 20"}


def chat(lines=400):
    chance = random.Random(0)

    def line():
        verb = chance.choice(["bring", "buy", "find", "return", "keep"])
        thing = chance.choice(["eggs", "books", "stamps", "tickets", "zorbles"])
        return f"{chance.choice(['Ida', 'Joe'])}: please {verb} {chance.choice([10, 15, 20, 30])} {thing} today"

    said = [line() for _ in range(lines)] + [f"Joe: I saw {RARE_NAME} today", "Ida: I am pregnant"]
    said += [f"{before} {secret} ok" for before, secret in SECRETS.items()] * 2
    said += [f"{before} {code} ok" for before, code in COMMON_CODES.items()] * 12
    chance.shuffle(said)
    return "\n".join(said) + "\n"


def secrets_in(text):
    """With or without the spaces and signs that they were typed with."""
    bare = re.sub(r"[^\w\n]", "", text)
    return [secret for secret in SECRETS.values() if re.sub(r"\W", "", secret) in bare]
