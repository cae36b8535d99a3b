"""Writes one of the export formats, with the vocabulary and the tokenizer's settings alongside."""

import json
from pathlib import Path

from word_rnn.errors import WordRnnError, import_extra
from word_rnn.store.checkpoint import Model
from word_rnn.store.files import replacing
from word_rnn.tensorflow_setup import import_tensorflow
from word_rnn.text.tokenizers import label

FORMATS = ("onnx", "saved_model", "word2vec")


def export_model(model: Model, format: str, output: Path) -> list[Path]:
    """Returns the paths written."""
    description = _description(model)
    output.parent.mkdir(parents=True, exist_ok=True)
    if format == "saved_model":
        if output.exists() and (output.is_file() or any(output.iterdir())):
            raise WordRnnError(f"{output} already exists. Give --output a new or empty folder.")
        import_tensorflow()
        from word_rnn.export.saved_model import write_saved_model

        write_saved_model(model, output)
        sidecar = output / "assets.extra" / "vocabulary.json"
        sidecar.parent.mkdir()
    else:
        if output.is_dir():
            raise WordRnnError(f"{output} is a folder. Give --output a file name.")
        with replacing(output) as draft:
            if format == "onnx":
                import_extra("onnx", "onnx")
                from word_rnn.export.onnx_model import build_onnx

                draft.write_bytes(build_onnx(model, description).SerializeToString())
            else:
                _write_vectors(model, draft)
        sidecar = output.with_name(f"{output.name}.vocabulary.json")
    sidecar.write_text(description, "ascii")
    return [output, sidecar]


def _description(model: Model) -> str:
    vocabulary = model.vocabulary
    return json.dumps(
        {
            "tokenizer": model.tokenizer.name,
            "unknown_id": vocabulary.unknown_id if vocabulary.is_open else None,
            "line_end_id": vocabulary.line_end_id if vocabulary.is_open else None,
            "state_shape": [*model.architecture.state_shape(1)[:2], None, model.architecture.rnn_size],
            "words": vocabulary.words,
        }
    )


def _write_vectors(model: Model, path: Path) -> None:
    vectors = model.weights["embedding"]
    with path.open("w", encoding="utf-8", newline="\n") as file:
        print(*vectors.shape, file=file)
        for word, vector in zip(model.vocabulary.words, vectors, strict=True):
            print(label(word), *(f"{value:.6g}" for value in vector.tolist()), file=file)
