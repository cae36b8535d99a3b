"""The job that most people come for: from a text file, by way of the base, to sentences."""

import sys
from functools import partial

from benchmarks.fine_tuning import BASE
from benchmarks.harness import Bench, Figures, print_table


def main_job(bench: Bench) -> None:
    """Fine-tuning on Pride and Prejudice and sampling from it, against the time of importing TensorFlow."""
    python = partial(bench.run, sys.executable)
    short, novel = (bench.train(bench.data / "fine_tuning" / name, BASE) for name in ("pride-3k", "pride"))
    tuned: list[Figures] = []

    def tune() -> Figures:
        tuned.append(run := novel())
        import_and_steps = sum(
            run["profile"][key] for key in ("initialization/import_tensorflow", "training/epoch/train")
        )
        size = sum(path.stat().st_size for path in run["save_dir"].rglob("*") if path.is_file())
        return run | {"rest": 1 - import_and_steps / run["process_seconds"], "folder_mb": size / 1e6}

    def sample(*flags: object) -> Figures:
        return python("sample.py", "--save_dir", tuned[-1]["save_dir"], *flags)

    imports = partial(python, "-c", "import tensorflow")
    runs = bench.in_turns(
        {"novel": tune, "short": short, "import": imports, "one": sample, "20": partial(sample, "-c", 20)}
    )
    seconds = {name: run["process_seconds"] for name, run in runs.items()}

    def row(job: str, name: str, against: str, what: str) -> list[str]:
        ratio = f"{seconds[name] / seconds[against]:.2f}× {what}"
        return [job, f"{seconds[name]:.1f}", ratio, f"{runs[name]['peak_mb']:,.0f}"]

    rows = [
        ["`import tensorflow`", f"{seconds['import']:.1f}", "", f"{runs['import']['peak_mb']:,.0f}"],
        row("Fine-tuning on 3,000 words", "short", "import", "the import"),
        row("Fine-tuning on the novel", "novel", "import", "the import"),
        row("`sample`", "one", "import", "the import"),
        row("`sample -c 20`", "20", "one", "one sample"),
    ]
    print_table(["Job", "Seconds", "Ratio", "Peak MB"], rows)
    print(f"Of the run on the novel, {runs['novel']['rest']:.1%} is neither TensorFlow's import nor a training step.")
    print(f"Its save folder has {runs['novel']['folder_mb']:.0f} MB.\n")
