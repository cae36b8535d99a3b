"""Trains the English base and puts it in the package. Stop it at any time: the same command goes on."""

import argparse
from pathlib import Path

from base_model.packing import pack
from base_model.sources import PROSE, READINGS
from base_model.text import write_text
from base_model.training import train
from word_rnn.store.loading import BASES


def main() -> None:
    parser = argparse.ArgumentParser("python -m base_model", description=__doc__)
    parser.add_argument("sources", type=Path, help="the folder of the .txt.bz2 files that docs/base.md lists")
    parser.add_argument("work", type=Path, help="a folder for the prepared text, the checkpoints and the logs")
    arguments = parser.parse_args()
    text = arguments.work / "text"
    if not (text / "valid.txt").exists():  # which is written last
        write_text(arguments.sources, READINGS, text)
    if train(text, arguments.work):
        prose = [arguments.sources / f"{name}.txt.bz2" for name in PROSE]
        pack(arguments.work / "save", prose, BASES["english"])
        print(f"Wrote {BASES['english']}.")


main()
