"""Writes one of the export formats. Those for other tools get the vocabulary alongside."""

import json
from collections.abc import Iterator
from pathlib import Path

from word_rnn.errors import WordRnnError, import_extra
from word_rnn.files import replacing
from word_rnn.messages import note
from word_rnn.model import Model
from word_rnn.startup import import_tensorflow
from word_rnn.store.checkpoint import Checkpoint
from word_rnn.store.sharing import write_for_use
from word_rnn.tokens.tokenizers import label

FORMATS = ("model", "onnx", "saved_model", "word2vec")


def export(checkpoint: Checkpoint, format: str, output: Path) -> list[Path]:
    """Returns the paths written."""
    if format == "model":
        write_for_use(checkpoint, output)
        return [output]
    model = checkpoint.model
    output.parent.mkdir(parents=True, exist_ok=True)
    if format == "saved_model":
        _write_saved_model(model, output)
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


def _write_saved_model(model: Model, folder: Path) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise WordRnnError(f"{folder} already exists. Give --output a new or empty folder.")
    import_tensorflow()
    from word_rnn.export.saved_model import write_saved_model

    write_saved_model(model, folder)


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
    return json.dumps(
        {
            "holds": "network",
            "tokenizer": model.tokenizer.name,
            "unknown_id": vocabulary.unknown_id if vocabulary.is_open else None,
            "line_end_id": vocabulary.line_end_id if vocabulary.is_open else None,
            "state_shape": model.architecture.state_shape(rows=None),
            "words": vocabulary.words,
            "labels": list(_distinct_labels(vocabulary.words)),
        }
    )


def _distinct_labels(words: list[str]) -> Iterator[str]:
    """Each word as the commands print it. If an earlier one prints alike, a backslash goes in front."""
    taken = set()
    for word in words:
        key = label(word)
        while key in taken:
            key = "\\" + key
        taken.add(key)
        yield key
