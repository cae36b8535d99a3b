"""One checkpoint: a folder of JSON and safetensors files, with checksums. `docs/guarantees.md` has the format."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from word_rnn.architecture import Architecture, Arrays
from word_rnn.checksums import file_digest
from word_rnn.errors import DamagedModelError, WordRnnError
from word_rnn.store.files import sync_file, sync_folder, write_synced
from word_rnn.text.tokenizers import TOKENIZERS, Tokenizer
from word_rnn.text.vocabulary import Vocabulary

FORMAT_VERSION = 1
MANIFEST = "checkpoint.json"
VOCABULARY = "vocabulary.json"
WEIGHTS = "weights.safetensors"
TRAINING_STATE = "training.safetensors"


@dataclass(frozen=True)
class Model:
    """All that sampling, scoring and export need."""

    architecture: Architecture
    tokenizer: Tokenizer
    vocabulary: Vocabulary
    weights: Arrays


@dataclass(frozen=True)
class Record:
    """The run that made a checkpoint, as JSON values."""

    run: str  # also the name of its log folder
    settings: dict[str, Any]
    progress: dict[str, Any]
    valid_cost: float | None = None  # of these very weights
    corpus: str | None = None  # a fingerprint; the original's folders have none
    device: str | None = None
    words_per_second: float | None = None
    extensions: dict[str, dict[str, Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Checkpoint:
    model: Model
    record: Record
    training_state: Arrays = field(default_factory=dict)  # empty unless it was asked for

    @property
    def step(self) -> int:
        return int(self.record.progress["step"])


def write_checkpoint(checkpoint: Checkpoint, folder: Path) -> None:
    model = checkpoint.model
    folder.mkdir()
    write_synced(folder / VOCABULARY, json.dumps(model.vocabulary.words).encode())
    for name, arrays in ((WEIGHTS, model.weights), (TRAINING_STATE, checkpoint.training_state)):
        safetensors.numpy.save_file(
            {key: np.require(array, requirements="C") for key, array in arrays.items()}, folder / name
        )
        shutil.copymode(folder / VOCABULARY, folder / name)  # some versions make it private to its owner
        sync_file(folder / name)
    manifest = {
        "format_version": FORMAT_VERSION,
        "architecture": asdict(model.architecture),
        "tokenizer": model.tokenizer.name,
        "record": asdict(checkpoint.record),
        "sha256": {name: file_digest(folder / name) for name in (VOCABULARY, WEIGHTS, TRAINING_STATE)},
    }
    write_synced(folder / MANIFEST, json.dumps(manifest | {"checksum": _checksum(manifest)}, indent=1).encode())
    sync_folder(folder)


def read_record(folder: Path) -> Record:
    with reading(folder / MANIFEST):
        record = Record(**_read_manifest(folder)["record"])
        if not isinstance(record.progress["step"], int) or not isinstance(record.valid_cost, float | int | None):
            raise ValueError("its step or cost is no number")
        return record


def read_checkpoint(folder: Path, for_training: bool = False) -> Checkpoint:
    with reading(folder / MANIFEST):
        manifest = _read_manifest(folder)
        architecture, tokenizer = Architecture(**manifest["architecture"]), TOKENIZERS[manifest["tokenizer"]]

    def verified(name: str) -> Path:
        if file_digest(folder / name) != manifest["sha256"][name]:
            raise ValueError("it does not match its checksum")
        return folder / name

    with reading(folder / VOCABULARY):
        words = json.loads(verified(VOCABULARY).read_bytes())
        if len(words) != architecture.vocab_size or not all(isinstance(word, str) for word in words):
            raise ValueError(f"it should list {architecture.vocab_size} words")
    with reading(folder / WEIGHTS):
        weights = safetensors.numpy.load_file(verified(WEIGHTS))
        architecture.check(weights)
    with reading(folder / TRAINING_STATE):
        training_state = safetensors.numpy.load_file(verified(TRAINING_STATE)) if for_training else {}
    return Checkpoint(Model(architecture, tokenizer, Vocabulary(words), weights), read_record(folder), training_state)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns whatever a bad file causes into an error that names it."""
    try:
        yield
    except FileNotFoundError as error:
        raise DamagedModelError(f"{path} is missing.") from error
    except OSError as error:
        raise DamagedModelError(f"{path} cannot be read: {error.strerror}.") from error
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, safetensors.SafetensorError) as error:
        raise DamagedModelError(f"{path} is damaged: {error}.") from error


def _read_manifest(folder: Path) -> dict[str, Any]:
    manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_bytes())
    if manifest["format_version"] > FORMAT_VERSION:
        raise WordRnnError(
            f"{folder} is in format version {manifest['format_version']}, from a newer word_rnn; "
            f"this one reads up to version {FORMAT_VERSION}. Upgrade word_rnn."
        )
    if manifest.pop("checksum") != _checksum(manifest):
        raise ValueError("it does not match its checksum")
    return manifest


def _checksum(manifest: dict[str, Any]) -> str:
    # Through JSON first, which turns keys into strings, and so can change their order.
    return hashlib.sha256(json.dumps(json.loads(json.dumps(manifest)), sort_keys=True).encode()).hexdigest()
