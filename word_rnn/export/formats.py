"""Writes one of the export formats: the whole model to share, or a part for other tools with its vocabulary beside."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from word_rnn.files import replacing
from word_rnn.messages import WordRnnError, import_extra, note
from word_rnn.model import Model
from word_rnn.startup import import_tensorflow
from word_rnn.store.checkpoint import Checkpoint
from word_rnn.store.loading import holds_model
from word_rnn.store.model_file import write_model_file
from word_rnn.store.save_folder import SaveFolder
from word_rnn.tokens.tokenizers import label

FORMATS = ("model", "onnx", "saved_model", "word2vec")
_PATH_SETTINGS = ("data_dir", "save_dir", "log_dir", "init_from")


def export(checkpoint: Checkpoint, format: str, output: Path) -> list[Path]:
    """Returns the paths written."""
    if format == "model":
        write_for_use(checkpoint, output)
        return [output]
    model = checkpoint.model
    output.parent.mkdir(parents=True, exist_ok=True)
    if format == "saved_model":
        if output.exists() and (output.is_file() or any(output.iterdir())):
            raise WordRnnError(f"{output} already exists. Give --output a new or empty folder.")
        import_tensorflow()
        from word_rnn.nn.graph import write_saved_model

        write_saved_model(model, output)
        vocabulary_file = output / "assets.extra" / "vocabulary.json"
        vocabulary_file.parent.mkdir()
    else:
        if output.is_dir():
            raise WordRnnError(f"{output} is a folder. Give --output a file name.")
        with replacing(output) as draft:
            write = _write_onnx if format == "onnx" else _write_vectors
            write(model, draft)
        vocabulary_file = output.with_name(f"{output.name}.vocabulary.json")
    vocabulary_file.write_text(_description(model), "ascii")
    if format != "word2vec" and model.mixture:
        note("This holds the network alone, as --mix network uses it. --format model holds the whole mixture.")
    return [output, vocabulary_file]


def write_for_use(checkpoint: Checkpoint, output: Path) -> Path:
    """The model and its figures, without training state or its owner's paths, as one file or as a folder."""
    full = checkpoint.record
    settings = {name: value for name, value in full.settings.items() if name not in _PATH_SETTINGS}
    given = {name: value for name, value in full.given.items() if name not in _PATH_SETTINGS}
    progress = {name: value for name, value in full.progress.items() if name != "resumed_from"}
    record = replace(full, settings=settings, given=given, progress=progress, device=None, extensions={})
    write = write_model_file if output.suffix.lower() == ".zip" else write_save_folder
    return write(Checkpoint(checkpoint.model, record), output)


def write_save_folder(checkpoint: Checkpoint, output: Path) -> Path:
    if holds_model(output):
        raise WordRnnError(f"{output} already holds a model. Choose another --output.")
    with SaveFolder(output).locked("--output") as folder:
        return folder.save(checkpoint, keep=0)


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
    }
    return json.dumps(about)


def _distinct_labels(words: list[str]) -> Iterator[str]:
    """Each word as the commands print it. If an earlier one prints alike, a backslash goes in front."""
    taken = set()
    for word in words:
        key = label(word)
        while key in taken:
            key = "\\" + key
        taken.add(key)
        yield key
