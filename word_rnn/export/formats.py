"""Writes one of the export formats: the whole model to share, or a part for other tools with its vocabulary beside."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from word_rnn.export import privacy
from word_rnn.export.destination import replacing_folder, require_room
from word_rnn.files import replacing
from word_rnn.messages import WordRnnError, import_extra, note
from word_rnn.model import Model
from word_rnn.startup import import_tensorflow
from word_rnn.store.loading import Found, holds_model
from word_rnn.store.model_file import write_model_file
from word_rnn.store.record import Checkpoint
from word_rnn.store.save_folder import SaveFolder
from word_rnn.tokens.tokenizers import label

FORMATS = ("model", "onnx", "saved_model", "word2vec")
GRAPHS = ("onnx", "saved_model")
_PATH_SETTINGS = ("data_dir", "save_dir", "log_dir", "init_from")


def export(found: Found, format: str, output: Path, keep_private: bool = False, overwrite: bool = False) -> list[Path]:
    """Returns the paths written."""
    checkpoint, source = found
    paths = _paths(format, output)
    is_folder = is_a_folder(format, output)
    for path in paths:
        require_room(path, is_folder, source, overwrite)

    if not keep_private:
        checkpoint = replace(checkpoint, model=privacy.without_private_labels(checkpoint.model))
        is_rare = privacy.rare_words(checkpoint)
        if format in GRAPHS:
            checkpoint = replace(checkpoint, model=privacy.with_ids_in_place(checkpoint.model, is_rare))
        else:
            checkpoint = privacy.without_private_text(checkpoint, is_rare)

    output.parent.mkdir(parents=True, exist_ok=True)
    with replacing_folder(output) if is_folder else replacing(output) as draft:
        _write(checkpoint, format, draft, is_folder)
    for vocabulary_file in paths[1:]:
        with replacing(vocabulary_file) as draft:
            draft.write_text(_description(checkpoint.model), "ascii")

    if format in GRAPHS and checkpoint.model.mixture:
        note("This holds the network alone, as --mix network uses it.")
    if not keep_private:
        note(privacy.what_is_left_out(found[0].model, checkpoint.model, is_rare))
    return paths


def is_a_folder(format: str, output: Path) -> bool:
    return format == "saved_model" or (format == "model" and output.suffix.lower() != ".zip")


def for_use(checkpoint: Checkpoint) -> Checkpoint:
    """The model and its figures, without training state or its owner's paths."""
    full = checkpoint.record
    settings = {name: value for name, value in full.settings.items() if name not in _PATH_SETTINGS}
    given = {name: value for name, value in full.given.items() if name not in _PATH_SETTINGS}
    progress = {name: value for name, value in full.progress.items() if name != "resumed_from"}
    record = replace(full, settings=settings, given=given, progress=progress, device=None, extensions={})
    return Checkpoint(checkpoint.model, record)


def write_save_folder(checkpoint: Checkpoint, output: Path) -> Path:
    if holds_model(output):
        raise WordRnnError(f"{output} already holds a model. Choose another --output.")
    with SaveFolder(output).locked("--output") as folder:
        return folder.save(checkpoint, keep=0)


def _paths(format: str, output: Path) -> list[Path]:
    has_vocabulary_beside = format in ("onnx", "word2vec")
    return [output, Path(f"{output}.vocabulary.json")] if has_vocabulary_beside else [output]


def _write(checkpoint: Checkpoint, format: str, path: Path, is_folder: bool) -> None:
    if format == "model":
        write = write_save_folder if is_folder else write_model_file
        write(for_use(checkpoint), path)
    else:
        write_part = {"onnx": _write_onnx, "saved_model": _write_saved_model, "word2vec": _write_vectors}[format]
        write_part(checkpoint.model, path)


def _write_saved_model(model: Model, folder: Path) -> None:
    import_tensorflow()
    from word_rnn.nn.graph import write_saved_model

    write_saved_model(model, folder)
    (folder / "assets.extra").mkdir()
    (folder / "assets.extra" / "vocabulary.json").write_text(_description(model), "ascii")


def _write_onnx(model: Model, path: Path) -> None:
    import_extra("onnx", "onnx")
    from word_rnn.export.onnx_model import build_onnx

    path.write_bytes(build_onnx(model, _description(model)).SerializeToString())


def _write_vectors(model: Model, path: Path) -> None:
    vectors = model.weights["embedding"]
    with path.open("w", encoding="utf-8", newline="\n") as file:
        print(*vectors.shape, file=file)
        for key, vector in zip(_distinct_labels(model.vocabulary.words), vectors, strict=True):
            print(key, *(f"{value:.6g}" for value in vector.tolist()), file=file)


def _description(model: Model) -> str:
    vocabulary = model.vocabulary
    about = {
        "holds": "network",
        "tokenizer": model.tokenizer.name,
        "unknown_id": vocabulary.unknown_id if vocabulary.is_open else None,
        "line_end_id": vocabulary.line_end_id if vocabulary.is_open else None,
        "state_shape": model.architecture.state_shape(rows=None),
        "words": vocabulary.words,
        "labels": list(_distinct_labels(vocabulary.words)),
        "label_names": model.architecture.labels,
    }
    return json.dumps(about)


def _distinct_labels(words: list[str]) -> Iterator[str]:
    """Each word as the commands print it. If an earlier one prints alike, a backslash goes in front of any spelling."""
    taken = set()
    for word in words:
        key = label(word)
        while key and key in taken:
            key = "\\" + key
        taken.add(key)
        yield key
