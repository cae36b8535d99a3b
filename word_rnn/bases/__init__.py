"""The trained models that ship with the package. `docs/base.md` describes them."""

from pathlib import Path

BASES = {"english": Path(__file__).with_name("english.zip")}
