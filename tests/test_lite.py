"""The light install, in an environment that has nothing else. It borrows its dependencies, to save downloading them."""

import venv
from importlib.metadata import PathDistribution, distribution
from pathlib import Path
from subprocess import run

import pytest
from packaging.requirements import Requirement

from tests.helpers import ROOT, needs_posix, play, run_python, write
from word_rnn.startup import TRAINING_PACKAGES

pytestmark = needs_posix


def requirements(package, extra=""):
    """Those that apply here."""
    listed = map(Requirement, package.requires or [])
    return [each for each in listed if not each.marker or each.marker.evaluate({"extra": extra})]


def borrow(package, packages):
    """Links all that the package needs into this folder of packages."""
    for requirement in requirements(package):
        needed = distribution(requirement.name)
        for file in needed.files:
            if file.parts[0] != ".." and not (packages / file).exists() and file.locate().exists():
                (packages / file).parent.mkdir(parents=True, exist_ok=True)
                (packages / file).symlink_to(file.locate())
        borrow(needed, packages)


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lite")
    # This builds a source archive, and then the wheel from that.
    assert run_python("-m", "build", "--no-isolation", "--outdir", folder, ROOT / "lite").returncode == 0
    venv.create(environment := folder / "env")
    install = ["install", "--no-deps", "--no-index", *folder.glob("*.whl")]
    assert run_python("-m", "pip", "--python", environment / "bin/python", *install).returncode == 0
    borrow(installed(environment), next(environment.glob("lib/*/site-packages")))
    return environment


def installed(environment):
    return PathDistribution(next(environment.glob("lib/*/site-packages/word_rnn_lite-*.dist-info")))


@pytest.fixture
def lite(environment, monkeypatch):
    monkeypatch.delenv("PYTHONPATH")
    return lambda *arguments: run([environment / "bin/word-rnn", *arguments], capture_output=True, text=True)


def test_it_needs_all_that_the_whole_product_needs_but_the_packages_for_training(environment):
    whole, light = distribution("word-rnn"), installed(environment)
    assert light.version == whole.version
    for extra in ("", "onnx", "rescore"):
        wanted = {(each.name, each.specifier) for each in requirements(whole, extra)}
        found = {(each.name, each.specifier) for each in requirements(light, extra)}
        assert found <= wanted and {name for name, _ in wanted - found} == set(TRAINING_PACKAGES)


def test_it_is_small_and_holds_the_credits(environment):
    files = [path for path in (environment / "lib").rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) <= 130_000_000
    assert {"english.zip", "index.html", "CREDITS.md", "LICENSE"} <= {path.name for path in files}


@pytest.mark.parametrize(
    "command",
    [
        "export --format model --output a.zip",
        "sample --base english",
        "sample --unique --corpus play.txt",
        "score play.txt",
        "eval play.txt --cache",
        "predict The",
        "blend save save --output b.zip",
        "info",
        "text posts.csv",
    ],
)
def test_a_model_can_be_used(lite, trained, command):
    Path("save").symlink_to(trained.save)
    write(Path("play.txt"), play(20))
    write(Path("posts.csv"), "id,text\n1,Le cafÃ© est fermÃ© ce soir.\n2,Il a déjà plu sur la côte.\n".encode("cp1252"))
    result = lite(*command.split())
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    ("command", "cure"),
    [
        ("train play.txt", "pip install tensorflow tensorboard matplotlib rich"),
        ("export --base english --format saved_model --output a", "pip install tensorflow"),
        ("export --base english --format onnx --output a", "pip install onnx"),
    ],
)
def test_what_it_lacks_is_named_in_one_line(lite, command, cure):
    result = lite(*command.split())
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and line.endswith(cure) and not list(Path().iterdir())
