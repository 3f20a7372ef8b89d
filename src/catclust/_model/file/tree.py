"""Between a model and a tree of JSON values. One walk serves every estimator."""

import math
from dataclasses import fields
from functools import cache
from typing import Any

import narwhals as nw
import numpy as np

import catclust
from catclust._fit.base import Estimator
from catclust._model.file.scalars import SCALARS
from catclust._state import State
from catclust._table.read.containers import build_container, is_dask, open_container
from catclust._typing import Array

_COLLECTIONS = {"tuple": tuple, "set": set, "frozenset": frozenset}
_SCIKIT_LEARN_SETTINGS = {"_sklearn_output_config"}


@cache
def _classes() -> dict[str, type]:
    """List the only classes that a file can name. Importing every public name defines them all."""
    for name in catclust.__all__:
        getattr(catclust, name)
    found: list[type] = [State, Estimator]
    for kind in found:
        children: list[type] = kind.__subclasses__()
        found += [child for child in children if child not in found]
    ours = [kind for kind in found if kind.__module__.startswith("catclust.")]
    classes = {kind.__name__: kind for kind in ours}
    assert len(classes) == len(ours), "Saved classes need distinct names."
    return classes


def is_model(kind: type) -> bool:
    """Tell whether objects of a class can be saved."""
    return _classes().get(kind.__name__) is kind


class Writer:
    """Builds the tree, and collects the arrays' bytes in `buffers`.

    Anything but a JSON scalar or a list becomes ``{tag: parts}``. Arrays and objects are numbered
    as they are finished, and one that comes again is ``{"same": number}``.
    """

    def __init__(self) -> None:
        self.buffers: list[Any] = []
        self._numbers: dict[int, tuple[int, Any]] = {}  # holds each, so that its id is not reused

    def write(self, value: Any) -> Any:
        """Give the tree of a value."""
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or type(value) in {bool, int, str}:
            return value
        if type(value) is float and math.isfinite(value):
            return value
        if isinstance(value, list):
            return [self.write(item) for item in value]
        if isinstance(value, dict):
            return {"dict": [[self.write(key), self.write(item)] for key, item in value.items()]}
        if type(value) in _COLLECTIONS.values():
            return {type(value).__name__: self.write(list(value))}
        if isinstance(value, np.ndarray) or is_model(type(value)):
            return self._write_once(value)
        for kind in type(value).__mro__:
            if kind.__name__ in SCALARS:
                return {kind.__name__: self.write(list(SCALARS[kind.__name__].split(value)))}
        if isinstance(nw.from_native(value, pass_through=True), nw.DataFrame):
            source = open_container(value)
            cells = source.read(range(len(source.names)))
            columns = {n: c.to_list() for n, c in zip(source.names, cells, strict=True) if c}
            return {"frame": [source.container, self.write(columns)]}
        raise TypeError(
            f"The model holds a {type(value).__name__} ({value!r:.60}), which cannot be saved. "
            "Convert such cells or settings to text or numbers."
        )

    def _write_once(self, value: Any) -> Any:
        if id(value) in self._numbers:
            return {"same": self._numbers[id(value)][0]}
        if isinstance(value, np.ndarray):
            tree = self._write_array(value)
        else:
            state = value.__getstate__() if isinstance(value, State) else vars(value)
            kept = [k for k, v in state.items() if _is_kept(type(value), k) and not is_dask(v)]
            parts = {key: self.write(state[key]) for key in kept}
            tree = {"object": [type(value).__name__, parts]}
        self._numbers[id(value)] = len(self._numbers), value
        return tree

    def _write_array(self, array: Array) -> Any:
        if array.dtype.names:
            return {"records": self.write({name: array[name] for name in array.dtype.names})}
        if array.dtype.kind not in "biufmMSU":
            return {"objects": [array.shape, self.write(array.ravel().tolist())]}
        packed = np.asarray(array, array.dtype.newbyteorder("<"), order="C")
        self.buffers.append(packed.reshape(-1).view(np.uint8).data)
        return {"array": [packed.dtype.str, array.shape]}


class Reader:
    """Undoes a `Writer`, trusting nothing that it reads."""

    def __init__(self, buffer: memoryview) -> None:
        self._unread = buffer
        self._finished: list[Any] = []

    def read(self, tree: Any) -> Any:
        """Give the value of a tree."""
        if isinstance(tree, list):
            return [self.read(item) for item in tree]
        if not isinstance(tree, dict):
            return tree
        ((tag, parts),) = tree.items()
        if tag == "dict":
            return dict(self.read(parts))
        if tag in _COLLECTIONS:
            return _COLLECTIONS[tag](self.read(parts))
        if tag in SCALARS:
            return SCALARS[tag].join(*self.read(parts))
        if tag == "frame":
            return build_container(*self.read(parts))
        if tag == "same":
            return self._finished[parts]
        value = self._read_object(*parts) if tag == "object" else self._read_array(tag, parts)
        self._finished.append(value)
        return value

    def _read_array(self, tag: str, parts: Any) -> Array:
        if tag == "records":
            columns = self.read(parts)
            return np.rec.fromarrays(list(columns.values()), formats=None, names=list(columns))
        if tag == "objects":
            shape, items = self.read(parts)
            return np.fromiter(items, object, len(items)).reshape(shape)
        if tag != "array" or (dtype := np.dtype(str(parts[0]))).kind not in "biufmMSU":
            raise ValueError(f"unknown kind of value {tag!r}")
        size = math.prod(map(int, parts[1])) * dtype.itemsize
        content, self._unread = self._unread[:size], self._unread[size:]
        return np.frombuffer(content, dtype).reshape(parts[1]).astype(dtype.newbyteorder("="))

    def _read_object(self, name: str, parts: dict[str, Any]) -> Any:
        kind = _classes()[name]
        state = {key: self.read(part) for key, part in parts.items()}
        if issubclass(kind, State):
            return kind(**state)
        settings = {key: state.pop(key) for key in kind._get_param_names()}  # type: ignore[attr-defined]
        if stray := [key for key in state if not _is_kept(kind, key)]:
            raise ValueError(f"{name} has no attributes {stray}")
        estimator = kind(**settings)
        vars(estimator).update(state)
        return estimator


def _is_kept(kind: Any, name: str) -> bool:
    """Tell fields, settings and fitted attributes from whatever else an object has picked up."""
    if issubclass(kind, State):
        return name in {field.name for field in fields(kind)}
    is_fitted = name.endswith("_") and not name.endswith("__")
    return is_fitted or name in _SCIKIT_LEARN_SETTINGS or name in kind._get_param_names()
