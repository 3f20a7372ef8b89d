"""Saved files whose contents are wrong, under a checksum that is right."""

import hashlib
import json
import math
import struct

import numpy as np

_NUMBERS = [0, -1, 1, 255, 2**31 - 1, 2**40, 0.5, -1e300, math.nan, None]
_KINDS = ["nominal", "numeric", "ordinal", "binned", "ignored"]
_WORDS = ["", *_KINDS, *(f"{kind}_column" for kind in _KINDS), "none", "raw", "lin", None]


def read_parts(content):
    """Split a file into its tree and the bytes of its arrays."""
    end = 52 + struct.unpack_from("<Q", content, 44)[0]
    return json.loads(content[52:end]), content[end:]


def forge(tree, arrays, version=2):
    text = json.dumps(tree).encode()
    body = struct.pack("<Q", len(text)) + text + arrays
    return b"CATCLUST" + struct.pack("<I", version) + hashlib.sha256(body).digest() + body


def _is_array(node):
    return isinstance(node, dict) and (node.get("type") == "array" or "array" in node)


def _places(node):
    """Give each value of a tree as its parent and its key there, in the order of the file."""
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list) and not _is_array(node[key]):
            yield from _places(node[key])


def _altered_array(array, rng):
    array, how = np.atleast_1d(array).copy(), rng.integers(5)
    axis = rng.integers(array.ndim)
    if how == 0 or not array.size:
        return array.take(range(rng.integers(array.shape[axis] or 1)), axis)
    if how == 1:
        return array.repeat(rng.choice([2, 40]), axis)
    if array.dtype.kind not in "biuf":
        return array[None]
    with np.errstate(all="ignore"):
        if how == 2:
            return array.astype(rng.choice(["u1", "<i4", "<i8", "<f8"]))
        odd = [0, -1, -2, len(array), array.max() + 1.0, 2**31 - 1, -(2**31), 1e300, np.nan, np.inf]
        where = rng.integers(array.size) if how == 3 else slice(None)
        array.flat[where] = rng.choice(odd).astype(array.dtype)
    return array


def forgeries(content, rng):
    """Give files of the same format without end, each with one array, list or value changed."""
    version = content[8]
    while True:
        tree, unread = read_parts(content)
        places, arrays = list(_places(tree)), []
        holders = [node[key] for node, key in places if _is_array(node[key])]
        for node in holders:
            dtype, shape = node.get("array") or (node["dtype"], node["shape"])
            arrays.append(np.frombuffer(unread, dtype, math.prod(shape)).reshape(shape))
            unread = unread[arrays[-1].nbytes :]
        # Names are drawn, not places, or the many columns would crowd out a model's own fields.
        names = sorted({key for _, key in places if isinstance(key, str)})
        name = names[rng.integers(len(names))]
        named = [place for place in places if place[1] == name]
        node, key = named[rng.integers(len(named))]
        while isinstance(node[key], dict) and node[key] and not _is_array(node[key]):
            node, key = node[key], list(node[key])[rng.integers(len(node[key]))]
        if _is_array(node[key]):
            i = next(i for i, holder in enumerate(holders) if holder is node[key])
            arrays[i] = _altered_array(arrays[i], rng)
        elif isinstance(node[key], list):
            node[key] = [node[key][:-1], node[key] + node[key][-1:], []][rng.integers(3)]
        else:
            values = _WORDS if isinstance(node[key], str) else _NUMBERS
            node[key] = values[rng.integers(len(values))]
        offset = 0
        for node, array in zip(holders, arrays, strict=True):
            if version == 1:
                node["array"] = [array.dtype.str, array.shape]
            else:
                node.update(dtype=array.dtype.str, shape=array.shape, offset=offset)
            offset += array.nbytes
        yield name, forge(tree, b"".join(array.tobytes() for array in arrays), version)
