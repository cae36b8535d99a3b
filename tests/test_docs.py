"""The docs against the product. Run this module to rewrite docs/flags.md from the parser."""

import doctest
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import ROOT, SHARED, needs_posix, write
from word_rnn.cli.main import COMMANDS, command_parser

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "data/README.md", *sorted((ROOT / "docs").glob("*.md"))]


def how_to_type(action):
    """As in `--count, -c N`."""
    flags = ", ".join(action.option_strings)
    if action.nargs == 0:
        return flags
    value = action.metavar or action.dest.upper()
    if action.choices and action.option_strings:
        value = "{" + ",".join(map(str, action.choices)) + "}"
    if action.nargs == "+":
        value = f"{value}..."
    return f"{flags} {value}".strip()


def flag_reference():
    lines = [
        "# Flags",
        "",
        "Every flag takes both spellings, as in `--data_dir` and `--data-dir`. `--help_all` prints the same.",
    ]
    for command, summary in COMMANDS.items():
        lines += ["", f"## {command}", "", f"{summary[0].upper()}{summary[1:]}.", "", "| Flag | Meaning |", "|---|---|"]
        for group in command_parser(command)._action_groups:
            if group.title[0].isupper():
                lines.append(f"| **{group.title}** | |")
            for action in group._group_actions:
                if action.dest not in ("help", "help_all"):
                    lines.append(f"| `{how_to_type(action)}` | {action.help.replace('<unk>', '`<unk>`')} |")
    return "\n".join(lines) + "\n"


def test_the_flag_reference_is_the_parsers():
    assert (ROOT / "docs/flags.md").read_text("utf-8") == flag_reference(), "run: python -m tests.test_docs"


def test_the_python_examples_run():
    result = doctest.testfile(str(ROOT / "docs/python.md"), module_relative=False, encoding="utf-8")
    assert result.attempted > 10 and not result.failed


NUMBER = re.compile(r"-?\d+\.\d+(?:e-\d+)?")
EXAMPLES_OF_SCORING = re.findall(r"(?s)```console\n(.*?)```", (ROOT / "docs/scoring.md").read_text("utf-8"))


@needs_posix
@pytest.mark.parametrize("block", EXAMPLES_OF_SCORING, ids=range(len(EXAMPLES_OF_SCORING)))
def test_the_examples_of_scoring_print_what_they_show(block):
    if data := set(re.findall(r"\S+\.jsonl|natural_stories\.tsv|dev_other\S+", block)):
        if not SHARED.is_dir():
            pytest.skip("the research data sets are not here")
        for name in data:
            shutil.copyfile(next(SHARED.glob(f"data/*/{name}")), name)
    for command, shown in re.findall(r"(?ms)^\$ (.*?)\n(.*?)(?=^\$ |\Z)", block):
        if command.startswith("cat "):
            write(Path(command.removeprefix("cat ")), shown)
            continue
        command = command.replace("word-rnn", "python -m word_rnn").replace("python", shlex.quote(sys.executable))
        result = subprocess.run(command, shell=True, capture_output=True, encoding="utf-8", check=True)
        printed = result.stdout + result.stderr
        assert NUMBER.split(printed) == NUMBER.split(shown)
        found, expected = (list(map(float, NUMBER.findall(text))) for text in (printed, shown))
        assert found == pytest.approx(expected, rel=2e-3, abs=0)  # another processor rounds otherwise


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_flags_and_links_exist(page):
    text = page.read_text("utf-8")
    of_other_programs = {
        "--logdir",
        "--create-dirs",
        "--data-dir",
        "--help",
        "--data",
        "--torch_python",
        "--rounds",
        "--o",
    }
    assert set(re.findall(r"--[a-z][\w-]*", text)) <= set(re.findall(r"--\w+", flag_reference())) | of_other_programs
    assert all((page.parent / link).exists() for link in re.findall(r"\]\((?!http)([^)#]+)", text))


if __name__ == "__main__":
    (ROOT / "docs/flags.md").write_text(flag_reference(), "utf-8")
