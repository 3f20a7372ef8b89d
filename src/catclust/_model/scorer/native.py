"""From a compiled model to the record that the core loads. A live model goes the same way."""

import struct
from dataclasses import fields
from typing import Any

import numpy as np

from catclust._model.file import container
from catclust._model.scorer.compiler import NoScorerError, compile_model
from catclust._model.scorer.inputs import Input
from catclust._model.scorer.plain import Compiled
from catclust._native.cells import flatten
from catclust._native.scorer import Scorer


def scorer_of(fitted: Any) -> Scorer:
    """Load an estimator, a segmentation or a typing tool into the core, or raise NoScorerError."""
    return _load(fitted)[1]


def record_of(fitted: Any) -> dict[str, Any]:
    """Give a file's `scorer`: one that the core has loaded, or else the reason for having none."""
    try:
        return _load(fitted)[0]
    except NoScorerError as error:
        return {"refusal": str(error)}


def _load(fitted: Any) -> tuple[dict[str, Any], Scorer]:
    compiled = compile_model(fitted)
    try:
        record = _record(compiled)
        return record, Scorer(container.pack({"scorer": record}))
    except ValueError as error:  # it is beyond the loader's limits
        raise NoScorerError(f"This {compiled.method} has no scorer. {error}") from error


def _record(compiled: Compiled) -> dict[str, Any]:
    return _members(compiled) | {
        "inputs": list(map(_input, compiled.inputs)),
        "features": list(map(_members, compiled.features)),
        "rule": {"by": compiled.rule.tag} | _members(compiled.rule),
    }


def _members(part: Any) -> dict[str, Any]:
    """Give the fields that are not at their defaults. A float is an array, so C parses none."""
    members = {}
    for field in fields(part):
        value = getattr(part, field.name)
        if isinstance(value, np.ndarray):
            members[field.name] = value
        elif value is not None and value != field.default:
            members[field.name] = np.array(float(value)) if field.type is float else value
    return members


def _input(rules: Input) -> dict[str, Any]:
    position = rules.name if type(rules.name) is int else None
    members = _members(rules) | {
        "name": _values([str(rules.name), position]),
        "levels": _values(rules.levels),
        "missing_values": _values(rules.missing_values),
        "separator": _values([rules.separator] if rules.separator else []),
        "edges": np.array(rules.edges) if rules.edges else None,
        "offset": np.array(rules.offset) if rules.offset else None,
        "period": np.array(rules.period) if rules.period else None,
    }
    return {key: value for key, value in members.items() if not (value is None or value is False)}


def _values(values: Any) -> dict[str, Any] | None:
    """Give raw values as three words each, breadth first, and their texts."""
    if not len(values):
        return None
    queue, words, text = list(map(flatten, values)), [], bytearray()
    for kind, payload, nanoseconds in queue:
        if isinstance(payload, str):
            encoded = payload.encode(errors="surrogatepass")
            text += encoded + b"\0"
            content = len(encoded)
        elif isinstance(payload, list):
            queue.extend(payload)
            content = len(payload)
        elif isinstance(payload, float):
            (content,) = struct.unpack("q", struct.pack("d", payload))
        else:
            content = payload or 0
        words.append((kind, content, nanoseconds))
    return {
        "count": len(values),
        "words": np.array(words, np.int64),
        "text": np.frombuffer(text, np.uint8),
    }
