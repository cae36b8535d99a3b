"""Each recipe of the manual, as it is written, on tiny texts."""

import re
import shlex
from pathlib import Path

import pytest

from tests.helpers import ROOT, write
from tests.sources.helpers import paragraphs, sentences

_, *SECTIONS = (ROOT / "docs/recipes.md").read_text("utf-8").split("\n## ")
RECIPES = dict(section.split("\n", 1) for section in SECTIONS)
RESULTS = {  # in what is printed
    "A bot": r"\A(.{1,280}\n+){2}\Z",
    "Two voices blended": r"\w+[.!?]",
    "Writing by mood": r"(\w.*\n+){3}",
    "A keyboard": r"\nZ?a? \[.*'Zanele'.*\n\Z",
    "A model on a web page": r"\A\Z",
    "Surprisal for an experiment": r"surprisal.*\n1\tplain\t.*\tShe\t-\d",
}


@pytest.fixture(autouse=True)
def _texts():
    posts = [f"{text},{['gratitude', 'anger'][number % 2]}" for number, text in enumerate(sentences(30))]
    write(Path("posts.csv"), "\n".join(["text,mood", *posts]))
    write(Path("moods.csv"), "\n".join(["text,mood", *posts]))
    write(Path("novel.txt"), "\n\n".join(paragraphs(8)))
    write(Path("blog/one.txt"), "\n\n".join(sentences(20, seed=1)))
    write(Path("stimuli.csv"), "item,condition,sentence\n1,plain,She left.\n")


@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe(name, cli, capsys):
    printed = ""
    for language, code in re.findall(r"(?s)```(\w+)\n(.*?)```", RECIPES[name]):
        if language == "python":
            exec(code, {})
            printed += capsys.readouterr().out
        # `export/test_example_page.py` serves the page, and opens it.
        for command in re.findall(r"(?m)^word-rnn ([^>\n]*)", code):
            shorter = ["--max_steps", "1", "--quiet"] if command.startswith("train") else []
            result = cli(*shlex.split(command), *shorter)
            assert result.status == 0, result.err
            printed += result.out
    assert re.search(RESULTS[name], printed), printed
    assert "onnx" not in RECIPES[name] or len(list(Path("examples/browser").glob("model.onnx*"))) == 3
