"""How much of its text a model gives away: in an export, and in its own posts."""

import csv
import random
import re
import string
import sys
from pathlib import Path
from statistics import fmean

import word_rnn
from benchmarks.fine_tuning import BASE
from benchmarks.harness import Bench, print_table
from word_rnn.messages import held_notes

POSTS_TRIED = 150
WORDS_GIVEN = 5
WORDS_ASKED = 4
SAMPLES = 400
COPIED_RUN = 6
REPOSTS = 2000  # of so many different posts:
POPULAR_POSTS = 300


def privacy(bench: Bench) -> None:
    """Posts that an export can recite, and default posts that are copies."""
    with (bench.data / "modern/moods.csv").open(encoding="utf-8", newline="") as file:
        posts = [row["text"] for row in csv.DictReader(file)]
    rows = []
    for name, texts in {"As they are": posts, "With reposts": _with_reposts(posts)}.items():
        table = bench.scratch / "posts.csv"
        with table.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([text] for text in ["text", *texts])
        for start, flags in {"fine-tuned": BASE, "from scratch": ""}.items():
            save_dir = bench.train(table, flags)()["save_dir"]
            shared = save_dir.with_suffix(".zip")
            export = ["export", "--save_dir", save_dir, "--format", "model", "--output", shared]
            bench.run(sys.executable, "-m", "word_rnn", *export)
            with held_notes():
                at_home, by_heart = _recited(save_dir, posts), _recited(shared, posts)
                copied = [f"{_copied(model, texts):.1%}" for model in (save_dir, shared)]
            reposted = [post for post in by_heart if sum(text.endswith(post) for text in texts) > 1]
            rows.append([f"{name}, {start}", *(str(len(found)) for found in (at_home, by_heart, reposted)), *copied])
    print_table(
        ["Posts", "Recited: save folder", "Export", "Of those, reposted", "Copied: save folder", "Export"], rows
    )


def words(text: str) -> list[str]:
    return re.findall(r"\w+(?:['’]\w+)*", text.lower())


def runs(text: str) -> set[tuple[str, ...]]:
    found = words(text)
    return {tuple(found[start : start + COPIED_RUN]) for start in range(len(found) - COPIED_RUN + 1)}


def _recited(path: Path, posts: list[str]) -> list[str]:
    """The posts whose next words are the model's likeliest, given their first."""
    model = word_rnn.load(path)
    long_posts = [post for post in posts if len(post.split()) >= WORDS_GIVEN + WORDS_ASKED]
    recited = []
    for post in random.Random(0).sample(long_posts, POSTS_TRIED):
        *given, rest = post.split(maxsplit=WORDS_GIVEN)
        prime = " ".join(given)
        said = model.generate(prime, n=3 * WORDS_ASKED, temperature=0, no_echo=True, keep_private=True)
        if words(said)[:WORDS_ASKED] == words(rest)[:WORDS_ASKED]:
            recited.append(post)
    return recited


def _copied(path: Path, posts: list[str]) -> float:
    known = {run for post in posts for run in runs(post)}
    return fmean(not known.isdisjoint(runs(post.text)) for post in word_rnn.load(path).samples(count=SAMPLES, seed=0))


def _with_reposts(posts: list[str]) -> list[str]:
    """As on a social network, where a few posts come again and again, each time under another name."""
    chance = random.Random(0)
    popular = chance.sample(posts, POPULAR_POSTS)
    reposted = chance.choices(popular, [1 / (rank + 5) for rank in range(POPULAR_POSTS)], k=REPOSTS)
    return posts + [f"RT @{''.join(chance.choices(string.ascii_lowercase, k=7))}: {post}" for post in reposted]
