"""Writes one of the export formats: the whole model to share, or a part for other tools with its vocabulary beside."""

from dataclasses import replace
from pathlib import Path

from word_rnn.export import privacy
from word_rnn.export.destination import replacing_folder, require_room
from word_rnn.export.tokenizer.file import tokenizer_json
from word_rnn.export.vocabulary_file import distinct_labels, vocabulary_json
from word_rnn.files import replacing
from word_rnn.messages import WordRnnError, import_extra, note
from word_rnn.model import Model
from word_rnn.startup import import_tensorflow
from word_rnn.store.loading import Found, holds_model
from word_rnn.store.model_file import write_model_file
from word_rnn.store.record import Checkpoint
from word_rnn.store.save_folder import SaveFolder

FORMATS = ("model", "onnx", "saved_model", "word2vec")
GRAPHS = ("onnx", "saved_model")
_COMPANIONS = {"vocabulary.json": vocabulary_json, "tokenizer.json": tokenizer_json}
_BESIDE = {"onnx": list(_COMPANIONS), "word2vec": ["vocabulary.json"]}  # a SavedModel has them inside
_PATH_SETTINGS = ("data_dir", "save_dir", "log_dir", "init_from")


def export(
    found: Found, format: str, output: Path, keep_private: bool = False, overwrite: bool = False, quantize: bool = False
) -> list[Path]:
    """Returns the paths written."""
    if quantize and format != "onnx":
        raise WordRnnError("--quantize is for --format onnx. A .zip of --format model is small without it.")
    checkpoint, source = found
    beside = {Path(f"{output}.{name}"): _COMPANIONS[name] for name in _BESIDE.get(format, ())}
    paths = [output, *beside]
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

    texts = {path: describe(checkpoint.model) for path, describe in beside.items()}
    output.parent.mkdir(parents=True, exist_ok=True)
    with replacing_folder(output) if is_folder else replacing(output) as draft:
        _write(checkpoint, format, draft, is_folder, quantize)
    for path, text in texts.items():
        with replacing(path) as draft:
            draft.write_text(text, "ascii")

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


def _write(checkpoint: Checkpoint, format: str, path: Path, is_folder: bool, quantize: bool) -> None:
    if format == "model":
        write = write_save_folder if is_folder else write_model_file
        write(for_use(checkpoint), path)
    elif format == "onnx":
        _write_onnx(checkpoint.model, path, quantize)
    elif format == "saved_model":
        _write_saved_model(checkpoint.model, path)
    else:
        _write_vectors(checkpoint.model, path)


def _write_saved_model(model: Model, folder: Path) -> None:
    import_tensorflow()
    from word_rnn.nn.saved_model import write_saved_model

    write_saved_model(model, folder)
    (folder / "assets.extra").mkdir()
    for name, describe in _COMPANIONS.items():
        (folder / "assets.extra" / name).write_text(describe(model), "ascii")


def _write_onnx(model: Model, path: Path, quantize: bool) -> None:
    import_extra("onnx")
    from word_rnn.export.onnx_model import build_onnx

    path.write_bytes(build_onnx(model, vocabulary_json(model), quantize).SerializeToString())


def _write_vectors(model: Model, path: Path) -> None:
    vectors = model.weights["embedding"]
    with path.open("w", encoding="utf-8", newline="\n") as file:
        print(*vectors.shape, file=file)
        for key, vector in zip(distinct_labels(model.vocabulary.words), vectors, strict=True):
            print(key, *(f"{value:.6g}" for value in vector.tolist()), file=file)
