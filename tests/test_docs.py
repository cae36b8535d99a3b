"""The docs against the product. Run this module to rewrite docs/flags.md from the parser."""

import doctest
import inspect
import re
import shlex
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

import word_rnn
from tests.helpers import ROOT, SHARED, needs_posix, write
from word_rnn.cli.main import COMMANDS, command_parser

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "data/README.md", *sorted((ROOT / "docs").glob("*.md"))]
OF_OTHER_PROGRAMS = {"--logdir", "--create-dirs", "--data-dir", "--help", "--data", "--torch_python", "--rounds", "--o"}
OF_OTHER_PROGRAMS |= {"--no-deps", "--prefix", "--bind", "--directory"}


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
    """A flag that several commands share is explained at the first."""
    lines = ["# Flags", "", "Every flag takes both spellings, as in `--data_dir` and `--data-dir`."]
    lines += ["A command's `--help_all` explains all its flags."]
    explained_at = {}
    for command, summary in COMMANDS.items():
        lines += ["", f"## {command}", "", f"{summary[0].upper()}{summary[1:]}.", "", "| Flag | Meaning |", "|---|---|"]
        shared = defaultdict(list)
        for group in command_parser(command)._action_groups:
            rows = []
            for action in (each for each in group._group_actions if each.dest not in ("help", "help_all")):
                row = f"| `{how_to_type(action)}` | {action.help.replace('<unk>', '`<unk>`')} |"
                if explained_at.setdefault(row, command) == command:
                    rows.append(row)
                else:
                    shared[explained_at[row]].append(f"`{how_to_type(action).split()[0]}`")
            lines += [f"| **{group.title}** | |", *rows] if rows and group.title[0].isupper() else rows
        lines += [f"| {', '.join(flags)} | as for [{first}](#{first}) |" for first, flags in shared.items()]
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


def flags_of(command):
    return set(re.findall(r"--\w+", flag_reference().partition(f"## {command}\n")[2].partition("\n## ")[0])) | {
        "--help"
    }


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_flags_exist_and_belong_to_their_commands(page):
    text = page.read_text("utf-8")
    assert set(re.findall(r"--[a-z][\w-]*", text)) <= set(re.findall(r"--\w+", flag_reference())) | OF_OTHER_PROGRAMS
    for command, rest in re.findall(rf"(?:word-rnn |python |`)({'|'.join(COMMANDS)})(?:\.py)? ([^`|#\n]*)", text):
        assert set(re.findall(r"--[a-z]\w*", rest)) <= flags_of(command), f"{command} {rest}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)(?:#([^)]*))?\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors_of(target)), f"{path}#{anchor}"


def test_the_methods_take_their_arguments_as_shown():
    table = (ROOT / "docs/python.md").read_text("utf-8").partition("| Method | Returns |")[2].partition("\n\n")[0]
    shown = re.findall(r"(?m)^\| `(\w+)\((.*?)\)` \|", table)
    assert len(shown) > 10
    for name, arguments in shown:
        parameters = inspect.signature(getattr(word_rnn.LanguageModel, name)).parameters
        by_place = [argument for argument in arguments.split(", ") if "…" not in argument and "*" not in argument]
        for argument, parameter in zip(by_place, list(parameters.values())[1:], strict=False):
            assert argument.partition("=")[0].split()[-1] == parameter.name, name
        assert set(re.findall(r"(\w+)=…", arguments)) - {"count"} <= set(parameters), name


def test_the_architecture_names_real_code():
    text = (ROOT / "docs/architecture.md").read_text("utf-8")
    for path in re.findall(r"`([\w/]+(?:\.pyi?|/))`", text):
        assert any((folder / path).exists() for folder in (ROOT, ROOT / "word_rnn", ROOT / "word_rnn/nn")), path
    for name, path in re.findall(r"`(\w+)` in `([\w/]+\.py)`", text):
        assert re.search(rf"(?m)(def|class) {name}\b|^{name} =", (ROOT / "word_rnn" / path).read_text("utf-8")), name


if __name__ == "__main__":
    (ROOT / "docs/flags.md").write_text(flag_reference(), "utf-8")
