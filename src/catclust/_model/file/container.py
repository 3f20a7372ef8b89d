"""Between a document and bytes: a checked header, JSON, and the contents of the arrays."""

import hashlib
import json
import math
import struct
from typing import Any

import numpy as np

from catclust._typing import Array

FORMAT_VERSION = 2
RAW_KINDS = "biufmMSU"  # of the dtypes whose bytes stand for their values

_MAGIC = b"CATCLUST"
_HEADER = struct.Struct("<8sI32s")  # magic, format version, SHA-256 of all that follows
_LENGTH = struct.Struct("<Q")


def pack(document: Any) -> bytes:
    """Give a document's file. An object that comes again becomes a JSON pointer to the first."""
    arrays = bytearray()
    pointers: dict[int, str] = {}

    def visit(node: Any, pointer: str) -> Any:
        if isinstance(node, np.ndarray):
            offset, dtype = len(arrays), node.dtype.newbyteorder("<")
            arrays.extend(node.astype(dtype, copy=False).tobytes())
            return {"type": "array", "dtype": dtype.str, "shape": node.shape, "offset": offset}
        if isinstance(node, list):
            return [visit(item, f"{pointer}/{i}") for i, item in enumerate(node)]
        if not isinstance(node, dict):
            return node
        if pointers.setdefault(id(node), pointer) != pointer:
            return {"$ref": pointers[id(node)]}
        return {key: visit(item, f"{pointer}/{key}") for key, item in node.items()}

    text = json.dumps(visit(document, "#"), allow_nan=False, separators=(",", ":")).encode()
    text = _LENGTH.pack(len(text)) + text
    digest = hashlib.sha256(text)
    digest.update(arrays)
    return b"".join([_HEADER.pack(_MAGIC, FORMAT_VERSION, digest.digest()), text, arrays])


def split(content: bytes, name: str) -> tuple[int, bytes, memoryview]:
    """Check a file's header, and give its format version, its JSON and the bytes of its arrays."""
    if content[: len(_MAGIC)] != _MAGIC[: len(content)]:
        raise ValueError(f"{name} is not a model saved by catclust.")
    if len(content) < _HEADER.size + _LENGTH.size:
        raise ValueError(f"{name} is truncated.")
    _, version, digest = _HEADER.unpack_from(content)
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{name} has format version {version}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade catclust."
        )
    body = memoryview(content)[_HEADER.size :]
    if version < 1 or hashlib.sha256(body).digest() != digest:
        raise ValueError(f"{name} is truncated or has been altered: its checksum does not match.")
    end = _LENGTH.size + _LENGTH.unpack_from(body)[0]
    return version, bytes(body[_LENGTH.size : end]), body[end:]


class Arrays:
    """A file's arrays. Each byte is read once, so that they take no more memory than the file."""

    def __init__(self, content: memoryview) -> None:
        self._content = content
        self.offset = 0

    def next(self, dtype_name: str, shape: list[int]) -> Array:
        """Copy the array at `offset`."""
        dtype = np.dtype(str(dtype_name))
        if dtype.kind not in RAW_KINDS or any(length < 0 for length in shape):
            raise ValueError(f"no array has the dtype {dtype} and the shape {shape}")
        start = self.offset
        self.offset += math.prod(shape) * dtype.itemsize
        array = np.frombuffer(self._content[start : self.offset], dtype).reshape(shape)
        return array.astype(dtype.newbyteorder("="))


def unpack(tree: Any, arrays: Arrays) -> Any:
    """Give the document of a file's parsed JSON. Pointers lead back, so it has no cycle."""
    finished: dict[str, Any] = {}

    def visit(node: Any, pointer: str) -> Any:
        if isinstance(node, list):
            return [visit(item, f"{pointer}/{i}") for i, item in enumerate(node)]
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            return finished[node["$ref"]]
        if node.get("type") == "array":
            if node["offset"] != arrays.offset:
                raise ValueError(f"the array at {pointer} does not follow the one before it")
            return arrays.next(node["dtype"], node["shape"])
        finished[pointer] = {key: visit(item, f"{pointer}/{key}") for key, item in node.items()}
        return finished[pointer]

    return visit(tree, "#")
