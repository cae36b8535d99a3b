"""How well a blend keeps its parents' voices, and how well samples keep to their labels."""

import csv
import math
import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

import word_rnn
from benchmarks.fine_tuning import BASE
from benchmarks.harness import Bench, print_table
from benchmarks.privacy import runs, words
from word_rnn.messages import held_notes

SHARES = (1, 0.75, 0.5, 0.25, 0)  # of the novel
SAMPLES = 100  # of each label
HELD_OUT_POSTS = 500


def blends(bench: Bench) -> None:
    """Pride and Prejudice blended with a blog: bits a character on the test text of each."""
    texts = [bench.data / "fine_tuning/pride", bench.data / "modern/blog"]
    parents = [bench.train(text, BASE)()["save_dir"] for text in texts]
    output = bench.scratch / "blend.zip"
    own = [_bits(parent, text) for parent, text in zip(parents, texts, strict=True)]
    blended = {}
    for share in SHARES:
        flags = ["--weights", share, 1 - share, "--output", output, "--overwrite"]
        seconds = bench.run(sys.executable, "-m", "word_rnn", "blend", *parents, *flags)["process_seconds"]
        blended[share] = [_bits(output, text) for text in texts], seconds
    exported = [blended[1][0][0], blended[0][0][1]]  # a blend of one parent is its export
    rows = [["Each text's own save folder", *(f"{bits:.3f}" for bits in own), ""]]
    for share, (found, seconds) in blended.items():
        cells = [f"{bits:.3f} ({bits / alone - 1:+.1%})" for bits, alone in zip(found, exported, strict=True)]
        rows.append([f"A blend, {share:.0%} novel", *cells, f"{seconds:.1f}"])
    print_table(["Model", "The novel", "The blog", "Seconds to blend"], rows)


def _bits(model: Path, text: Path) -> float:
    with held_notes():
        return word_rnn.load(model).evaluate(text / "test.txt").bits_per_character


def labels(bench: Bench) -> None:
    """Posts written in four moods, judged by a classifier that counts words."""
    table = bench.data / "modern/moods.csv"
    with table.open(encoding="utf-8", newline="") as file:
        posts = [(row["text"], row["mood"]) for row in csv.DictReader(file)]
    classify = _naive_bayes(posts[HELD_OUT_POSTS:])
    known = {run for post, _ in posts for run in runs(post)}
    model = word_rnn.load(bench.train(table, f"{BASE} --label_by mood")()["save_dir"])
    rows = []
    for label in model.labels:
        real = [post for post, mood in posts[:HELD_OUT_POSTS] if mood == label]
        with held_notes():
            written = [sample.text for sample in model.samples(count=SAMPLES, label=label, seed=0)]
        favourite, _ = Counter(word for post in written for word in words(post) if classify(word) == label).most_common(
            1
        )[0]
        shares = [
            *(fmean(classify(post) == label for post in some) for some in (written, real)),
            fmean(not known.isdisjoint(runs(post)) for post in written),
            1 - len({tuple(words(post)) for post in written}) / len(written),
        ]
        uses = [fmean(favourite in words(post) for post in some) for some in (written, real)]
        rows.append([label, *(f"{share:.0%}" for share in shares), f"`{favourite}`: {uses[0]:.0%}; {uses[1]:.0%}"])
    print_table(["Label", "Recognised", "Of real posts", "Copied", "Repeated", "Favourite word; in real posts"], rows)


def _naive_bayes(posts: list[tuple[str, str]]) -> Callable[[str], str]:
    """With equal priors, and one added to each count."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for post, label in posts:
        counts[label].update(words(post))
    known = set().union(*counts.values())
    totals = {label: counts[label].total() + len(known) for label in counts}

    def classify(post: str) -> str:
        telling = [word for word in words(post) if word in known]
        return max(
            counts, key=lambda label: sum(math.log((counts[label][word] + 1) / totals[label]) for word in telling)
        )

    return classify
