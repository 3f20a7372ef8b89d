"""What each column of a table is: declared by the user, or learnt by a fit."""

import difflib
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from numbers import Integral
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from catclust._checks import check_choice, check_real
from catclust._state import State, cached_property, replace
from catclust._table.blocks import Matrix, Set
from catclust._table.cells import Cells
from catclust._table.codebook import check_titles, check_value_labels
from catclust._table.column import Column, Period
from catclust._table.cyclic import Cyclic
from catclust._table.kinds import Asymmetric, Ignored, Nominal, Numeric, Ordinal
from catclust._table.read.source import RawTable
from catclust._table.text import format_rows
from catclust._table.values import as_number, fold, normalise

ColumnList: TypeAlias = str | Iterable[Hashable]

_KINDS = {  # by the argument that declares each
    "nominal": Nominal,
    "ordinal": Ordinal,
    "numeric": Numeric,
    "asymmetric": Asymmetric,
    "cyclic": Cyclic,
    "ignore": Ignored,
    "sets": Set,
}
_DETAILS = {
    "sets": "separator",
    "ordinal": "order",
    "cyclic": "period",
}  # what a dictionary says of each column
_LARGEST_WEIGHT = 1e20  # times the largest square, it leaves room for a finite sum


class Declared(NamedTuple):
    """What a schema says of one column."""

    kind: type[Column] | None = None
    order: tuple[Any, ...] | None = None
    weight: float = 1.0
    missing_values: tuple[Any, ...] = ()
    period: Period | None = None
    separator: str | None = None


def read_unless_ignored(source: RawTable, declarations: Sequence[Declared]) -> list[Cells | None]:
    """Read a table's columns, with None for those that are ignored."""
    if not any(said.kind is not Ignored and said.weight > 0 for said in declarations):
        raise ValueError("The schema ignores every column, or gives every column a weight of 0.")
    return source.read([None if d.kind is Ignored else j for j, d in enumerate(declarations)])


def undeclared_columns(
    source: RawTable, declarations: Sequence[Declared], cells: Sequence[Cells | None]
) -> dict[Hashable, Cells]:
    """Pick the columns whose kinds are left to inference."""
    triples = zip(source.names, declarations, cells, strict=True)
    return {name: found for name, said, found in triples if found is not None and not said.kind}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Schema(State):
    """The kinds and weights of a table's columns, where its dtypes do not tell.

    Text, category and boolean columns are nominal, ordered categories are ordinal, and numbers,
    dates and durations are numeric. Each argument overrides that for a list of columns, given by
    name or position, or for ``"all"`` that no other argument lists.

    A fitted schema, such as an estimator's ``schema_``, also holds levels, ranges and frequencies.
    Passing it to `encode` or to a distance function keeps those frozen.

    Parameters
    ----------
    nominal : list or "all"
        Unordered categories.
    ordinal : dict, list or "all"
        Ordered categories, each with its levels from lowest to highest. Numbers need no levels.
    numeric : list or "all"
    asymmetric : list or "all"
        Yes/no columns in which two absences are no sign of likeness.
    cyclic : dict
        Numbers that repeat, each with its period, as in ``{"hour": 24}``. The period of a column of
        times is a ``timedelta``.
    ignore : list or "all"
    weights : dict or list
        The weights of some columns, or of all in order. The default is 1.
    missing : {"skip", "level"}
        Whether a missing category drops out of a distance or is a level of its own.
    missing_values : list or dict
        What stands for a gap, such as 99 or "Don't know": in every column, or by column. A range
        is ``(low, high)``, or ``{"lo": low, "hi": high}`` as in pyreadstat's ``missing_ranges``.
    sets : list, dict or "all"
        Columns whose cells list several items. Text needs its separator: ``{"tags": ";"}``.
    titles : dict
        What to call columns in descriptions, reports and pictures, such as a survey's questions.
    value_labels : dict of dict
        What to call the values of columns there. Like `titles`, it changes no fit, and may name
        columns that the table lacks, so both take a whole file's metadata from pyreadstat.

    Attributes
    ----------
    columns : tuple of Column
        What a fit learnt of each column; ``schema[name]`` gives one. Empty before a fit.

    Examples
    --------
    >>> import catclust as cc
    >>> shirts = {"size": ["S", "L", "M"], "shop": [7, 2, 7], "price": [9.5, 14, 12]}
    >>> schema = cc.Schema(nominal=["shop"], ordinal={"size": ["S", "M", "L"]})
    >>> print(cc.encode(shirts, schema).schema)
    column  kind     holds      why
    size    ordinal  3 levels   declared
    shop    nominal  2 levels   declared
    price   numeric  9.5 to 14  numbers
    """

    nominal: ColumnList = ()
    ordinal: ColumnList | Mapping[Hashable, Iterable[Any] | None] = ()
    numeric: ColumnList = ()
    asymmetric: ColumnList = ()
    cyclic: Mapping[Hashable, Period] = field(default_factory=dict)
    ignore: ColumnList = ()
    weights: Mapping[Hashable, float] | Sequence[float] = field(default_factory=dict)
    missing: Literal["skip", "level"] = "skip"
    missing_values: Iterable[Any] | Mapping[Any, Any] = ()
    sets: ColumnList | Mapping[Hashable, str | None] = ()
    titles: Mapping[Any, str | None] = field(default_factory=dict)
    value_labels: Mapping[Any, Mapping[Any, str]] = field(default_factory=dict)
    columns: tuple[Column, ...] = ()
    container: str = ""
    named: bool = False

    def __post_init__(self) -> None:
        for kind in _KINDS:
            object.__setattr__(self, kind, _freeze(kind, getattr(self, kind)))
        given: Any = self.weights
        pairs = (
            given.items() if hasattr(given, "items") else enumerate(() if given is None else given)
        )
        weights = {
            key: check_real(f"The weight of column {key!r}", weight, high=_LARGEST_WEIGHT)
            for key, weight in pairs
        }
        listed = given is not None and not hasattr(given, "items")
        object.__setattr__(self, "weights", tuple(weights.values()) if listed else weights)
        object.__setattr__(
            self, "missing", check_choice("missing", self.missing, ("skip", "level"))
        )
        object.__setattr__(self, "missing_values", _freeze_missing_values(self.missing_values))
        object.__setattr__(self, "titles", check_titles(self.titles))
        object.__setattr__(self, "value_labels", check_value_labels(self.value_labels))
        if sum(getattr(self, kind) == "all" for kind in _KINDS) > 1:
            raise ValueError('Only one argument of a Schema can be "all".')

    @cached_property
    def names(self) -> tuple[Hashable, ...]:
        """The names of the fitted columns."""
        return tuple(column.name for column in self.columns)

    @cached_property
    def _positions(self) -> dict[Hashable, int]:
        return {name: j for j, name in enumerate(self.names)}

    @cached_property
    def _dates(self) -> dict[int, Column]:
        """The columns of dates that age, by position. A cyclic one is a season or an hour."""
        return {
            j: c
            for j, c in enumerate(self.columns)
            if c.is_measured and "date" in c.unit and c.weight and not (c.period or c.is_empty)
        }

    @property
    def _matrix(self) -> Matrix | None:
        """The one column of a fit that kept a sparse matrix as it was."""
        return self.columns[0] if self.columns and isinstance(self.columns[0], Matrix) else None

    @property
    def _n_features(self) -> int:
        return self._matrix.width if self._matrix else len(self.columns)

    @cached_property
    def _names_no_column(self) -> bool:
        return not any(
            getattr(self, name, None) for name in (*_KINDS, "weights", "cyclic", "missing_values")
        )

    def __getitem__(self, name: Hashable) -> Column:
        return self.columns[self.position(name)]

    def position(self, name: Hashable) -> int:
        """Give a fitted column's place, from its name."""
        return _locate(name, self._positions)

    def declarations(self, names: Sequence[Hashable]) -> list[Declared]:
        """Resolve the arguments against a table's columns."""
        if self._names_no_column and isinstance(self.weights, dict):
            return [Declared()] * len(names)
        positions = {name: j for j, name in enumerate(names)}
        default = next(
            (kind for name, kind in _KINDS.items() if getattr(self, name) == "all"), None
        )
        listed: dict[int, Declared] = {}
        for name, kind in _KINDS.items():
            selection = getattr(self, name)
            for key in () if selection == "all" else selection:
                j = _locate(key, positions)
                if j in listed and (other := listed[j].kind or kind) is not kind:
                    raise ValueError(
                        f"Column {names[j]!r} is declared both {other.kind} and {kind.kind}."
                    )
                detail = {_DETAILS[name]: selection[key]} if isinstance(selection, dict) else {}
                listed[j] = Declared(kind, **detail)
        if isinstance(self.weights, Mapping):
            weights = {_locate(key, positions): weight for key, weight in self.weights.items()}
        elif len(self.weights) == len(names):
            weights = dict(enumerate(self.weights))
        else:
            raise ValueError(f"There are {len(self.weights)} weights for {len(names)} columns.")
        gaps = self._missing_values_at(positions)
        declared = [Declared(default)] * len(names)
        for j in {*listed, *weights, *gaps}:
            declared[j] = listed.get(j, declared[j])._replace(
                weight=weights.get(j, 1.0), missing_values=gaps.get(j, ())
            )
        return declared

    def _missing_values_at(self, positions: dict[Hashable, int]) -> dict[int, tuple[Any, ...]]:
        given: Any = self.missing_values
        if not isinstance(given, Mapping):
            return dict.fromkeys(positions.values(), given) if given else {}
        # A whole file's ranges, as pyreadstat gives them, may name columns that were left out.
        return {
            _locate(key, positions): entries
            for key, entries in given.items()
            if key in positions or type(key) is not str or set(map(type, entries)) - {tuple}
        }

    def fitted(self, source: RawTable, columns: Sequence[Column]) -> "Schema":
        """Add what a fit learnt. Arguments are restated by name, so they outlast a reordering."""
        if self._names_no_column:
            restated = replace(
                self,
                **{name: {} for name in (*_DETAILS, "weights")},
                titles=dict(self.titles),
                value_labels=dict(self.value_labels),
            )
        else:
            declared = zip(source.names, self.declarations(source.names), strict=True)
            restated = self._restated(dict(declared))
        return replace(
            restated, columns=tuple(columns), container=source.container, named=source.named
        )

    def _restated(self, declared: dict[Hashable, Declared]) -> "Schema":
        arguments: dict[str, Any] = {
            argument: [name for name, said in declared.items() if said.kind is kind]
            for argument, kind in _KINDS.items()
        }
        for argument, detail in _DETAILS.items():
            arguments[argument] = {n: getattr(declared[n], detail) for n in arguments[argument]}
        arguments["weights"] = {name: d.weight for name, d in declared.items() if d.weight != 1}
        arguments["missing_values"] = (
            {name: d.missing_values for name, d in declared.items() if d.missing_values}
            if isinstance(self.missing_values, Mapping)
            else self.missing_values
        )
        arguments |= {"titles": self.titles, "value_labels": self.value_labels}
        return Schema(**arguments, missing=self.missing)

    def declaring(
        self, names: Sequence[Hashable], changes: Mapping[Hashable, Mapping[str, Any]]
    ) -> "Schema":
        """Restate the arguments for a table's columns, with new fields of `Declared` for some."""
        declared = zip(names, self.declarations(names), strict=True)
        gaps = any("missing_values" in change for change in changes.values())
        by_column = replace(self, missing_values={}) if gaps else self
        return by_column._restated({n: said._replace(**changes.get(n, {})) for n, said in declared})

    def match(self, source: RawTable, owner: str) -> list[int | None]:
        """Find each fitted column in a new table; None for one that is ignored."""
        wanted = [None if column.is_ignored else j for j, column in enumerate(self.columns)]
        if not (self.named and source.named):
            if len(source.names) != self._n_features:
                raise ValueError(
                    f"X has {len(source.names)} features, but {owner} is expecting "
                    f"{self._n_features} features as input."
                )
            return wanted
        names, positions = self.names, {name: j for j, name in enumerate(source.names)}
        if absent := [names[j] for j in wanted if j is not None and names[j] not in positions]:
            wanted_text = {fold(str(name)) for name in absent}
            alike = [name for name in source.names if fold(str(name)) in wanted_text]
            hint = f" It has {alike}, which differ by case or spaces." if alike else ""
            raise ValueError(f"X lacks columns that {owner} needs: {absent}.{hint}")
        return [None if j is None else positions[names[j]] for j in wanted]

    def __repr__(self) -> str:
        if self.columns:
            rows = [[c.name, c.kind, c.describe(), _why(c)] for c in self.columns]
            return format_rows(["column", "kind", "holds", "why"], rows)
        given = {name: getattr(self, name) for name in (*_KINDS, "weights") if getattr(self, name)}
        given |= {"missing": self.missing} if self.missing != "skip" else {}
        given |= {"missing_values": self.missing_values} if self.missing_values else {}
        given |= {name: v for name in ("titles", "value_labels") if (v := getattr(self, name))}
        return f"Schema({', '.join(f'{name}={value!r}' for name, value in given.items())})"


def _why(column: Column) -> str:
    return column.reason if column.weight == 1 else f"{column.reason}; weight {column.weight:g}"


def _periods(given: Any) -> dict[Hashable, Period]:
    if not isinstance(given, Mapping | None):
        raise TypeError('cyclic takes each column with its period, as in cyclic={"hour": 24}.')
    periods = dict(zip(given or (), normalise((given or {}).values()), strict=True))
    for key, period in periods.items():
        size = period.total_seconds() if isinstance(period, timedelta) else period
        if check_real(f"The period of column {key!r}", size, high=1e140) == 0:
            raise ValueError(f"The period of column {key!r} must be above 0.")
    return periods


def _freeze(kind: str, selection: Any) -> Any:
    if kind == "cyclic":
        return _periods(selection)
    if selection is None or isinstance(selection, str | Integral):
        return () if selection is None else selection if selection == "all" else (selection,)
    if not isinstance(selection, Mapping):
        return tuple(selection)
    if kind == "sets":
        for key, separator in selection.items():
            if not (separator is None or (isinstance(separator, str) and separator)):
                raise TypeError(f"The separator of column {key!r} must be text, not {separator!r}.")
        return dict(selection)
    if kind != "ordinal":
        raise TypeError(f"{kind} takes a list of columns; it takes no dictionary.")
    for key in selection:
        if isinstance(selection[key], set | frozenset):
            raise TypeError(f"The levels of column {key!r} must be a list, as a set has no order.")
    orders = {
        key: None if order is None else tuple(normalise(order)) for key, order in selection.items()
    }
    for key, order in orders.items():
        if order is not None and (None in order or not 0 < len(set(order)) == len(order)):
            raise ValueError(f"The levels of column {key!r} must be distinct and not missing.")
    return orders


def _freeze_missing_values(given: Any) -> Any:
    if isinstance(given, Mapping):
        return {key: _gap_entries(entries) for key, entries in given.items()}
    return _gap_entries(given)


def _gap_entries(given: Any) -> tuple[Any, ...]:
    """Make a tuple of values, and of ranges as (low, high)."""
    is_one = isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable)
    entries = []
    for entry in [given] if is_one else given:
        if not isinstance(entry, Mapping | tuple | list | set):
            entries += normalise([entry])
            continue
        is_named = isinstance(entry, Mapping)
        ends = tuple(normalise([entry.get("lo"), entry.get("hi")] if is_named else entry))  # type: ignore[union-attr]
        numbers = [x for x in map(as_number, ends) if x is not None]
        if len(ends) == 2 and isinstance(ends[0], str) and ends[0] == ends[1]:
            entries.append(ends[0])  # as pyreadstat gives a text
        elif len(ends) == len(numbers) == 2 and numbers[0] <= numbers[1]:
            entries.append(ends)
        else:
            raise ValueError(f"A range in missing_values must be (low, high), not {entry!r}.")
    return tuple(entry for entry in entries if entry is not None)


def _locate(key: Any, positions: dict[Hashable, int]) -> int:
    """Find a column by name, or failing that by position."""
    if not isinstance(key, bool | np.bool_):  # a mask is no list of positions
        if key in positions:
            return positions[key]
        if isinstance(key, Integral) and -len(positions) <= int(key) < len(positions):
            return int(key) % len(positions)
    close = difflib.get_close_matches(str(key), list(map(str, positions)), 1)
    hint = f"Did you mean {close[0]!r}?" if close else f"The columns begin {list(positions)[:10]}."
    raise ValueError(f"The schema names an unknown column, {key!r}. {hint}")
