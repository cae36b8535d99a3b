"""What the first release did with the stopped run in `stopped/`, through its public interface alone.

`expected.json` is what these functions gave at that release. It is never recorded again.
"""

import json
import shutil
from pathlib import Path

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import word_rnn

HERE = Path(__file__).parent
LINES = "The noun3 spoke to the noun7.\n\nANNA:\nThe zzyzx waited for the noun1, in town.\n"
LISTS = "a\t-1\tThe noun3 to spoke.\na\t-1.5\tThe noun3 spoke to the noun7.\nb\t-2\tBEN:\nb\t-1\tqqq\n"
REFERENCES = "a\tThe noun3 spoke to the noun7.\nb\tBEN:\n"

UPGRADE_STEPS = {"sample": ["--keep_private"], "eval": ["--unknown=pooled"]}
COMMANDS = [
    "sample --seed 1",
    "sample --seed 2 -n 30 -c 3 --json",
    "sample --seed 3 -n 30 --prime The --temperature 0.7 --top_k 20 --json",
    "sample --seed 4 -n 30 --top_p 0.9 -c 2 --json",
    "sample --seed 5 --lines 4 --sample 2 --json",
    "sample --seed 6 -n 40 --no_repeat_ngram 4 --prime zzyzx --json",
    "sample --seed 7 -n 30 --corpus play.txt --max_copied 25 --json",
    "sample --sample 0 -n 12 --prime ANNA",
    "sample --pick 2 --width 5 -n 12 --prime The -c 3 --json",
    "score lines.txt",
    "score lines.txt --per_word",
    "score lines.txt --per_word --json",
    "predict The --top 5 --json",
    "predict The --candidates noun3 zzyzx --json",
    "eval lines.txt --json",
    "eval play.txt --cache --valid lines.txt --json",
    "eval lines.txt --cache --json",
    "rescore lists.tsv",
    "rescore lists.tsv --references references.tsv --lm_weight 1 --word_bonus 0 --json",
    "neighbors noun3 --top 3 --json",
    "info --json",
]


class CountSteps(word_rnn.Extension):
    steps = 0

    def after_batch(self, run):
        self.steps += 1

    def state(self):
        return {"steps": self.steps}


def lay_out():
    """Puts the run and its inputs in the current folder."""
    shutil.copytree(HERE / "stopped", "save")
    shutil.copy(HERE / "play.txt", ".")
    for name, text in {"lines.txt": LINES, "lists.tsv": LISTS, "references.tsv": REFERENCES}.items():
        Path(name).write_text(text)


def output_of(cli, command):
    """Each line of output: a JSON value, or a list of cells."""
    name, *flags = command.split()
    lines = cli(name, *flags, *([] if "--unknown" in flags else UPGRADE_STEPS.get(name, []))).out.splitlines()
    if "--json" in command:
        return [json.loads(line) for line in lines]
    return [[_number_or_text(cell) for cell in line.split("\t")] for line in lines]


def resume():
    counter = CountSteps()
    summary = word_rnn.train("play.txt", resume=True, threads=1, param_stats=True, extensions=[counter])
    log = [json.loads(line) for line in Path(summary["log_dir"], "log.jsonl").read_text().splitlines()]
    tags = EventAccumulator(summary["log_dir"]).Reload().Tags()
    curves = ("step", "cost", "epoch_cost", "valid_cost", "learning_rate", "gradient_norm", "rolled_back")
    exact = ("steps", "epochs", "words", "corpus_words", "vocab_size", "valid_perplexity", "best_step", "stop_reason")
    return {
        "figures": {
            "summary": {key: summary[key] for key in exact},
            "log": [{key: entry[key] for key in curves if key in entry} for entry in log],
            "counted_steps": counter.steps,
            "logprob": word_rnn.load("save").score("The noun3 spoke to the noun7.").logprob,
        },
        "names": {
            "summary": sorted(summary),
            "profile": sorted(summary["profile"]),
            "functions": sorted(f"{name}/{key}" for name, times in summary["functions"].items() for key in times),
            "log": sorted({key for entry in log for key in entry}),
            "tags": sorted(tag for kind in ("scalars", "histograms", "tensors") for tag in tags[kind]),
        },
    }


def _number_or_text(cell):
    try:
        return float(cell)
    except ValueError:
        return cell
