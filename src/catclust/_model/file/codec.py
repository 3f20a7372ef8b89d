"""Between objects and a document. One walk in each direction serves every class."""

import math
from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from catclust._model.file.container import RAW_KINDS
from catclust._model.file.values import VALUES, tag_of


class Fields(dict[str, Any]):
    """Values by tag. They are written as a JSON object, where a user's dict is a list of pairs."""


class Form(Protocol):
    """How the objects of one class are stored."""

    @property
    def cls(self) -> type:
        """The class."""

    def split(self, value: Any) -> Fields:
        """Take an object apart."""

    def join(self, fields: dict[str, Any]) -> Any:
        """Make an object. Absent fields take their defaults, and unknown ones are an error."""


def to_document(root: Any, forms: Mapping[str, Form]) -> Any:
    """Give an object as plain data. An object that it holds twice is one node, held twice."""
    tags = {form.cls: tag for tag, form in forms.items()}
    nodes: dict[int, Any] = {}  # `root` keeps these objects alive, so no id is used again

    def visit(value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        kind = type(value)
        if value is None or kind in {bool, int, str} or (kind is float and math.isfinite(value)):
            return value
        if isinstance(value, np.ndarray) and value.dtype.kind in RAW_KINDS:
            return np.asarray(value)
        if kind is tuple:
            return list(map(visit, value))
        if kind is Fields:
            return {tag: visit(field) for tag, field in value.items()}
        if kind not in tags:
            tag = tag_of(value)
            return {"type": tag, "parts": list(map(visit, VALUES[tag].split(value)))}
        if id(value) not in nodes:
            nodes[id(value)] = {"type": tags[kind]} | visit(forms[tags[kind]].split(value))
        return nodes[id(value)]

    return visit(root)


def from_document(root: Any, forms: Mapping[str, Form]) -> Any:
    """Undo `to_document`. Only the classes in `forms` and `VALUES` can be made."""
    objects: dict[int, Any] = {}

    def visit(node: Any) -> Any:
        if isinstance(node, list):
            return tuple(map(visit, node))
        if not isinstance(node, dict):
            return node
        if id(node) not in objects:
            fields = {tag: visit(field) for tag, field in node.items()}
            objects[id(node)] = join(fields.pop("type", None), fields)
        return objects[id(node)]

    def join(tag: str | None, fields: dict[str, Any]) -> Any:
        if tag is None:
            return fields
        return VALUES[tag].join(*fields["parts"]) if tag in VALUES else forms[tag].join(fields)

    return visit(root)
