"""Reading a large text, and scoring many lines."""

import shutil
import sys
from functools import partial

from benchmarks.harness import Bench, print_table


def preparation(bench: Bench) -> None:
    """From files to ids, at 50 and 500 MB. The text is a novel, repeated."""
    novel = (bench.data / "books/en_pride_and_prejudice.txt").read_text("utf-8-sig")
    path = bench.scratch / "large.txt"
    rows = []
    for form, text in (("lines", novel.encode()), ("one line", novel.replace("\n", " ").encode())):
        for megabytes in (50, 500):
            with path.open("wb") as file:
                file.writelines([text] * round(megabytes * 1e6 / len(text)))
            for tokenizer in ("whitespace", "words"):
                prepare = partial(bench.run, sys.executable, "-m", "benchmarks.probes", "prepare", path, tokenizer)
                first = prepare()
                second = prepare()
                speed = path.stat().st_size / 1e6 / first["seconds"]
                memory = first["peak_mb"]
                rows.append(
                    [f"{megabytes} MB, {form}", tokenizer, f"{speed:.1f}", f"{memory:.0f}", f"{second['seconds']:.1f}"]
                )
                shutil.rmtree(bench.scratch / "cache")
    print_table(["Text", "Tokenizer", "MB a second", "Peak MB", "Seconds from the cache"], rows)


def scoring(bench: Bench) -> None:
    """Scoring lines with a default model of Tiny Shakespeare."""
    text = bench.data / "tinyshakespeare/input.txt"
    run = bench.default_run(text)
    lines = list(dict.fromkeys(text.read_text().splitlines()))  # repeats would be free for us
    few, many, lengths = (bench.scratch / name for name in ("few.txt", "many.txt", "lengths.npy"))
    few.write_text("\n".join(lines[:5000]))
    many.write_text("\n".join(f"{line} {copy}" for copy in range(2) for line in lines))
    contestants = {
        "The mixture": bench.module("probes", "score", run["save_dir"], "all", few, lengths),
        "The network alone": bench.module("probes", "score", run["save_dir"], "network", few, lengths),
        "The same network in PyTorch": bench.module("peers.torch_scoring", lengths, run["vocab_size"]),
    }
    rows = [[name, f"{found['tokens_per_second']:,.0f}"] for name, found in bench.in_turns(contestants).items()]
    print_table(["Program", "Tokens a second"], rows)
    score = partial(bench.run, sys.executable, "-m", "word_rnn", "score", "--save_dir", run["save_dir"])
    print(
        f"Peak MB: {score(few)['peak_mb']:.0f} for 5,000 lines, {score(many)['peak_mb']:.0f} for {2 * len(lines):,}.\n"
    )
