"""The trained models that ship with the package. `docs/base.md` describes them."""

from pathlib import Path

from word_rnn.errors import WordRnnError

BASES = {"english": Path(__file__).with_name("english.zip")}


def base_file(name: str) -> Path:
    if name not in BASES:
        raise WordRnnError(f"--base must be {' or '.join(BASES)}, not {name!r}. Name any other model by its path.")
    return BASES[name]
