"""The file around a saved model: a checked header, a JSON tree, and the bytes of its arrays."""

import hashlib
import json
import os
import struct
import uuid
from pathlib import Path
from typing import Any

from catclust._model.file.tree import Reader, Writer, is_model
from catclust._report import quietly

FORMAT_VERSION = 1

_MAGIC = b"CATCLUST"
_HEADER = struct.Struct("<8sI32s")  # magic, format version, SHA-256 of all that follows
_LENGTH = struct.Struct("<Q")


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a model to a file that every later release can open.

    The file holds no pickle. It replaces `path` in one step, so a failed save leaves an older file
    as it was. Some models contain rows of the fitted table: those that predict by neighbours or
    medoids, and an `ECCASClassifier` that began with `partial_fit`.

    Parameters
    ----------
    model : estimator, or the result of `segment`
    path : str or path

    Examples
    --------
    >>> import catclust as cc
    >>> cc.save(cc.KModes(2, init="cao").fit([["a"], ["b"]]), "model.catclust")
    >>> cc.load("model.catclust").predict([["b"]])
    array([1], dtype=int32)
    """
    if not is_model(type(model)):
        raise TypeError(f"save takes a model of catclust's, not a {type(model).__name__}.")
    writer = Writer()
    text = json.dumps(writer.write(model), allow_nan=False, separators=(",", ":")).encode()
    parts = [_LENGTH.pack(len(text)), text, *writer.buffers]
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)

    target = Path(path).resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.catclust")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            file.writelines([_HEADER.pack(_MAGIC, FORMAT_VERSION, digest.digest()), *parts])
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` wrote. No code in the file is run.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    The model, which predicts exactly as it did.

    Raises
    ------
    ValueError
        If the file is not a saved model, is truncated or altered, or is of a newer format.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.save(cc.KMeans(1).fit([[1.0], [3.0]]), "model.catclust")
    >>> cc.load("model.catclust").cluster_centers_
    [[2.0]]
    """
    content = memoryview(Path(path).read_bytes())
    if content[: len(_MAGIC)] != _MAGIC[: len(content)]:
        raise ValueError(f"{path} is not a model saved by catclust.")
    if len(content) < _HEADER.size + _LENGTH.size:
        raise ValueError(f"{path} is truncated.")
    _, version, digest = _HEADER.unpack_from(content)
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {version}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade catclust."
        )
    body = content[_HEADER.size :]
    if version < 1 or hashlib.sha256(body).digest() != digest:
        raise ValueError(f"{path} is truncated or has been altered: its checksum does not match.")
    end = _LENGTH.size + _LENGTH.unpack_from(body)[0]
    try:
        model = Reader(body[end:]).read(json.loads(bytes(body[_LENGTH.size : end])))
        _try_out(model)
    except Exception as error:  # wrong contents can fail in any way
        raise ValueError(f"{path} does not hold a valid model: {error!r}.") from error
    if not is_model(type(model)):
        raise ValueError(f"{path} does not hold a valid model.")
    return model


def _try_out(model: Any) -> None:
    """Ask about an empty row, so that parts which do not fit together fail now and not in use."""
    estimator = getattr(model, "model_", model)
    if (schema := getattr(estimator, "schema_", None)) is not None:
        row = [[None] * len(schema.columns)]
        with quietly():
            if hasattr(estimator, "predict"):
                estimator.predict(row)
            else:
                estimator.kneighbors(row, 1)
