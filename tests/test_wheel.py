import sysconfig
import venv
import zipfile
from pathlib import Path
from subprocess import run

from tests.helpers import ROOT, needs_posix, run_python


@needs_posix
def test_the_wheel_installs_and_runs_in_an_empty_folder(tmp_path, monkeypatch):
    """The new environment borrows the dependencies of this one, to save downloading TensorFlow again."""
    monkeypatch.delenv("PYTHONPATH")
    assert run_python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT).returncode == 0
    (wheel,) = tmp_path.glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert "word_rnn/py.typed" in names and all(name.startswith("word_rnn") for name in names)
    assert any(name.endswith("licenses/CREDITS.md") for name in names)

    venv.create(environment := tmp_path / "env")
    python, command = environment / "bin/python", environment / "bin/word-rnn"
    assert run_python("-m", "pip", "--python", python, "install", "--no-deps", "--no-index", wheel).returncode == 0
    packages = next(environment.glob("lib/*/site-packages"))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    (empty := tmp_path / "empty").mkdir()

    def output(*arguments):
        return run(arguments, cwd=empty, check=True, capture_output=True, text=True).stdout

    assert Path(output(python, "-c", "import word_rnn; print(word_rnn.__file__)").strip()).is_relative_to(packages)
    assert output(command, "sample", "--base", "english", "--prime", "She said", "-n", "5").startswith("She said")
    output(command, "train", "--max_steps", "2", "--rnn_size", "8")
    assert output(command, "sample", "--prime", "The", "-n", "9").startswith("The")
