"""One checkpoint: a folder of JSON and safetensors files, with checksums. `docs/guarantees.md` has the format."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from word_rnn.files import file_digest, replacing, sync_file, sync_folder
from word_rnn.messages import DamagedModelError, WordRnnError, warn
from word_rnn.model import Arrays, Model, SamplingDefaults, check_weights
from word_rnn.network import CELLS, Architecture
from word_rnn.sources.rules import ReadingRules
from word_rnn.store.packing import Pack, unpacked
from word_rnn.store.record import Checkpoint, Record
from word_rnn.store.times_seen import with_times_seen
from word_rnn.store.upgrades import upgrade_arrays, upgrade_manifest
from word_rnn.tokens.tokenizers import TOKENIZERS
from word_rnn.tokens.vocabulary import Vocabulary

FORMAT_VERSION = 4
MANIFEST = "checkpoint.json"
VOCABULARY = "vocabulary.json"
WEIGHTS = "weights.safetensors"
FACTS = "counts.safetensors"
TRAINING_STATE = "training.safetensors"


ReadFile = Callable[[Path], bytes]


class NewerFormatError(DamagedModelError):
    """A checkpoint says that a later release wrote it."""


def write_checkpoint(checkpoint: Checkpoint, folder: Path, pack: Pack = dict) -> None:
    model = checkpoint.model
    check_weights(model.architecture, model.weights)
    folder.mkdir()
    (folder / VOCABULARY).write_text(json.dumps(model.vocabulary.words))
    parts = {WEIGHTS: pack(model.weights), FACTS: model.facts, TRAINING_STATE: checkpoint.training_state}
    for name, arrays in parts.items():
        if arrays:
            contiguous = {key: np.require(array, requirements="C") for key, array in arrays.items()}
            safetensors.numpy.save_file(contiguous, folder / name)
            with suppress(OSError):  # some versions make it private to its owner, and some drives have no modes
                shutil.copymode(folder / VOCABULARY, folder / name)
    digests = {}
    for path in sorted(folder.iterdir()):
        sync_file(path)
        digests[path.name] = file_digest(path)
    _write_manifest(checkpoint, folder, digests)


def amend_checkpoint(checkpoint: Checkpoint, folder: Path) -> bool:
    """Stores other JSON values with the same arrays. Readers see the old manifest or the new.

    It declines if the folder has an earlier format, whose arrays are not those that were loaded from it.
    """
    manifest = _read_manifest(folder)
    if manifest["format_version"] < FORMAT_VERSION:
        return False
    _write_manifest(checkpoint, folder, manifest["sha256"])
    return True


def read_record(folder: Path) -> Record:
    return _read_manifest(folder)["record"]


def read_checkpoint(
    folder: Path, for_training: bool = False, needs_facts: bool = True, read_file: ReadFile = Path.read_bytes
) -> Checkpoint:
    """With another `read_file`, the folder can be a zip."""
    manifest = _read_manifest(folder, read_file)
    with blaming(folder / MANIFEST):
        architecture = Architecture(**manifest["architecture"])
        architecture = replace(architecture, labels=tuple(map(str, architecture.labels)))
        tokenizer = TOKENIZERS[manifest["tokenizer"]]
        rules = ReadingRules(**manifest["reading"])
        mixture = dict(manifest["mixture"])
        sampling = None if manifest["sampling"] is None else SamplingDefaults(**manifest["sampling"])
        habits = bool(manifest["keeps_secrets"]), list(manifest["common_codes"]), bool(manifest["expects_strangers"])
        if architecture.model not in CELLS:
            cure = "Use the code that trained it, or add that cell."
            raise WordRnnError(f"{folder} needs the cell {architecture.model!r}, which network.py lacks. {cure}")

    def verified(name: str) -> bytes:
        content = read_file(folder / name)
        if hashlib.sha256(content).hexdigest() != manifest["sha256"][name]:
            raise ValueError("it does not match its checksum")
        return content

    def arrays_in(name: str) -> Arrays:
        """Sorted, since the library gives them in another order each time, and a sum over them would then vary."""
        return dict(sorted(safetensors.numpy.load(verified(name)).items()))

    training_state = {}
    if for_training and (folder / TRAINING_STATE).exists():  # it may be deleted, to save room
        with blaming(folder / TRAINING_STATE):
            training_state = arrays_in(TRAINING_STATE)
    with blaming(folder / VOCABULARY):
        words = json.loads(verified(VOCABULARY))
        if len(words) != architecture.vocab_size or set(map(type, words)) != {str}:
            raise ValueError(f"it should list {architecture.vocab_size} words")
    with blaming(folder / WEIGHTS):
        weights = unpacked(arrays_in(WEIGHTS))
        check_weights(architecture, weights)
    try:
        with blaming(folder / FACTS):
            facts = arrays_in(FACTS) if FACTS in manifest["sha256"] else {}
    except DamagedModelError as error:
        if needs_facts or not folder.exists():  # a trainer may have pruned it meanwhile
            raise DamagedModelError(f"{error} With --mix network, it can still write and score.") from error
        warn(f"{error} Using the network, which is whole, without what was counted.")
        facts = {}
        mixture = {}
    model = Model(architecture, tokenizer, Vocabulary(words), weights, rules, facts, mixture, sampling, *habits)
    with blaming(folder / FACTS):
        if manifest["format_version"] < FORMAT_VERSION:
            model = upgrade_arrays(model)
        return with_times_seen(Checkpoint(model, manifest["record"], training_state))


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turns whatever a bad file causes into an error that names it."""
    try:
        yield
    except FileNotFoundError as error:
        raise DamagedModelError(f"{path} is missing.") from error
    except OSError as error:
        raise DamagedModelError(f"{path} cannot be read: {error.strerror}.") from error
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, safetensors.SafetensorError) as error:
        raise DamagedModelError(f"{path} is damaged: {error}.") from error


def _write_manifest(checkpoint: Checkpoint, folder: Path, digests: dict[str, str]) -> None:
    model = checkpoint.model
    manifest = {
        "format_version": FORMAT_VERSION,
        "architecture": asdict(model.architecture),
        "tokenizer": model.tokenizer.name,
        "reading": asdict(model.rules),
        "mixture": model.mixture,
        "sampling": asdict(model.sampling) if model.sampling else None,
        "keeps_secrets": model.keeps_secrets,
        "common_codes": model.common_codes,
        "expects_strangers": model.expects_strangers,
        "record": asdict(checkpoint.record),
        "sha256": digests,
    }
    manifest = json.loads(json.dumps(manifest))  # as it will be read: keys become strings, which sort otherwise
    with replacing(folder / MANIFEST) as draft:
        draft.write_text(json.dumps(manifest | {"checksum": _checksum(manifest)}, indent=1))
        sync_file(draft)
    sync_folder(folder)


def _read_manifest(folder: Path, read_file: ReadFile = Path.read_bytes) -> dict[str, Any]:
    """In today's terms, whichever release wrote it, and with its record as a `Record`."""
    with blaming(folder / MANIFEST):
        manifest = json.loads(read_file(folder / MANIFEST))
        if manifest["format_version"] > FORMAT_VERSION:
            raise NewerFormatError(
                f"{folder} is in format version {manifest['format_version']}, from a newer word_rnn; "
                f"this one reads up to version {FORMAT_VERSION}. Upgrade word_rnn."
            )
        if manifest.pop("checksum") != _checksum(manifest):
            raise ValueError("it does not match its checksum")
        if manifest["format_version"] < FORMAT_VERSION:
            upgrade_manifest(manifest)
        record = Record(**manifest["record"])
        if not isinstance(record.progress["step"], int) or not isinstance(record.valid_cost, float | int | None):
            raise ValueError("its step or cost is no number")
        return manifest | {"record": record}


def _checksum(manifest: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()
