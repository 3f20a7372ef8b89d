"""Titles of columns and labels of values, as SPSS and Stata files hold them."""

from collections.abc import Hashable, Mapping
from typing import Any

from catclust._table.values import as_number, normalise


def check_titles(titles: Any) -> dict[Hashable, str]:
    """Copy the titles that are not blank."""
    return _texts("titles", titles)


def check_value_labels(value_labels: Any) -> dict[Hashable, dict[Any, str]]:
    """Copy the labels that are not blank."""
    checked = {
        name: _texts(f"value_labels[{name!r}]", labels)
        for name, labels in _items("value_labels", value_labels).items()
    }
    return {name: labels for name, labels in checked.items() if labels}


def label_of(labels: Mapping[Any, str], value: Any) -> str | None:
    """Look a value up. 1, 1.0 and "1" are one code, as files give any of them."""
    if value in labels or not labels or (number := as_number(value)) is None:
        return labels.get(value)
    return next((text for code, text in labels.items() if as_number(code) == number), None)


def _items(what: str, given: Any) -> dict[Any, Any]:
    if given is not None and not hasattr(given, "items"):
        raise TypeError(f"{what} must be a dictionary, not {type(given).__name__}.")
    pairs = {} if given is None else dict(given.items())
    return dict(zip(normalise(pairs), pairs.values(), strict=True))


def _texts(what: str, given: Any) -> dict[Any, str]:
    pairs = _items(what, given)
    texts = dict(zip(pairs, normalise(pairs.values()), strict=True))
    for key, text in texts.items():
        if not isinstance(text, str | None):
            raise TypeError(f"{what}[{key!r}] must be text, not {text!r}.")
    return {key: text for key, text in texts.items() if text is not None}
