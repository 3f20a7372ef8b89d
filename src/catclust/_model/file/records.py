"""The stable tags of the fitted models and their parts. Renaming one edits only this table."""

from collections.abc import Callable
from dataclasses import dataclass, field
from operator import attrgetter, itemgetter
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

from catclust._distance.metric import Metric
from catclust._model.centres import Centres
from catclust._model.cluster_features import ClusterFeatures, Likelihood
from catclust._model.covariances import Covariances
from catclust._model.ensemble import Ensemble
from catclust._model.exemplars import Exemplars
from catclust._model.file.codec import Fields
from catclust._model.grid import Grid
from catclust._model.leaves import Leaves
from catclust._model.mixture import Mixture
from catclust._model.prior import Prior
from catclust._model.projection import Projection
from catclust._model.regions import Regions
from catclust._model.summaries import Summaries
from catclust._model.voters import ClassClusters, Voters
from catclust._table.blocks import Flags, Set, Sparse
from catclust._table.cells import Coded, Numbers
from catclust._table.cyclic import Arcs, Cyclic
from catclust._table.kinds import KINDS
from catclust._table.schema import Schema
from catclust._table.space import Space
from catclust._table.sparse_rows import SparseRows
from catclust._table.table import Table
from catclust._table.transforms import Transform
from catclust._typing import Array

# Where in a packed row each column's entries are, by the column's position in the schema.
Layout: TypeAlias = Callable[[Space], dict[str, Any]]


def _by_position(positions: list[int], entries: Any) -> dict[str, Any]:
    """Key a column by its position, and its second part, if it has two, by that and "s"."""
    found: dict[str, Any] = {}
    for j, entry in sorted(zip(positions, entries, strict=True), key=itemgetter(0)):
        found[f"{j}s" if str(j) in found else str(j)] = entry
    return found


def _values(space: Space) -> dict[str, Any]:
    entries = np.arange(space.slots.centre_width)
    return _by_position(space.positions, space.slots.by_column(entries))


def _numbers(space: Space) -> dict[str, Any]:
    if isinstance(matrix := space.schema._matrix, Sparse):
        return {"0": np.arange(matrix.width)}
    return _dense_numbers(space)


def _dense_numbers(space: Space) -> dict[str, Any]:
    return _by_position(space.number_positions, range(len(space.numeric)))


def _summaries(space: Space) -> dict[str, Any]:
    row: Array = np.arange(space.slots.summary_width)
    entries = Summaries(space, row[None])
    columns = _by_position(space.positions, (column[0] for column in entries.by_column()))
    return {"weight": entries.weights[0]} | columns


def _unpacked(packed: Array, layout: dict[str, Any]) -> Fields:
    columns = Fields({key: packed.take(entries, -1) for key, entries in layout.items()})
    return Fields(shape=packed.shape[:-1], columns=columns)


def _packed(layout: dict[str, Any], shape: tuple[int, ...], columns: dict[str, Any]) -> Array:
    expected = {key: shape + np.shape(entries) for key, entries in layout.items()}
    if {key: np.shape(part) for key, part in columns.items()} != expected:
        raise ValueError("an array does not fit the schema's columns and levels")
    dtypes = {np.asarray(part).dtype for part in columns.values()} or {np.dtype(float)}
    packed = np.empty((*shape, sum(map(np.size, layout.values()))), np.result_type(*dtypes))
    for key, entries in layout.items():
        packed[..., entries] = columns[key]
    return packed


def tags(same: str, **renamed: str) -> dict[str, str]:
    """Map tags to attributes: first those of the same name, and then the others."""
    return {tag: tag for tag in same.split()} | renamed


@dataclass(frozen=True)
class Record:
    """The form of a dataclass. An attribute with a dot is written for other programs to read."""

    cls: type
    attributes: dict[str, str]  # by tag
    layouts: dict[str, Layout] = field(default_factory=dict)  # of the packed arrays, by tag
    space: str = "space"  # the attribute that they are packed for
    labels: str = ""  # the tag of an array of cluster numbers, by which other arrays are sized

    def split(self, value: Any) -> Fields:
        """Take an object apart."""
        fields = Fields({tag: attrgetter(name)(value) for tag, name in self.attributes.items()})
        for tag, layout in self.layouts.items():
            fields[tag] = _unpacked(fields[tag], layout(attrgetter(self.space)(value)))
        return fields

    def join(self, fields: dict[str, Any]) -> Any:
        """Make an object."""
        labels = fields.get(self.labels)
        if labels is not None and labels.max(initial=-1) >= len(labels):
            raise ValueError(f"{self.labels} numbers more clusters than it has entries")
        given = {self.attributes[tag]: value for tag, value in fields.items()}
        for tag in self.layouts.keys() & fields.keys():
            layout = self.layouts[tag](attrgetter(self.space)(SimpleNamespace(**given)))
            given[self.attributes[tag]] = _packed(layout, **fields[tag])
        return self.cls(**{name: value for name, value in given.items() if "." not in name})


_COLUMN = tags(
    "name inferred_from weight levels counts edges missing_is_level unit timezone low high mean "
    "std offset missing_values text period"
)
RECORDS = {
    "schema": Record(
        Schema,
        tags(
            "columns named container nominal ordinal numeric asymmetric ignore weights missing "
            "sets cyclic missing_values titles value_labels"
        ),
    ),
    **{f"{kind}_column": Record(cls, _COLUMN) for kind, cls in KINDS.items()},
    "cyclic_column": Record(Cyclic, _COLUMN | tags("moments")),
    "arcs_column": Record(Arcs, _COLUMN),
    "set_column": Record(Set, _COLUMN | tags("observed separator")),
    "flags_column": Record(Flags, _COLUMN | tags("observed")),
    "sparse_column": Record(Sparse, _COLUMN | tags("observed lows highs stds")),
    "sparse_rows": Record(SparseRows, tags("values indices starts width")),
    "space": Record(
        Space,
        tags("schema numbers category_weight skips_absences measures_arcs flags_are_numbers")
        | tags("transforms"),
    ),
    "transform": Record(Transform, tags("position hurdle scale mean std")),
    "table": Record(Table, tags("schema cells weights is_batch")),
    "coded": Record(Coded, tags("codes values counts origin order")),
    "numbers": Record(Numbers, tags("values unit timezone exact offset")),
    "metric": Record(Metric, tags("name space unrelated ceiling")),
    "summaries": Record(Summaries, tags("space values"), {"values": _summaries}),
    "centres": Record(
        Centres,
        tags("space kind values clusters fuzziness"),
        {"values": _values},
        labels="clusters",
    ),
    "mixture": Record(
        Mixture,
        tags("prior weights values variances covariances unselected moments"),
        {"values": _values, "variances": _numbers},
        "prior.space",
    ),
    "covariances": Record(
        Covariances, tags("space structure places matrices"), {"places": _numbers}
    ),
    "prior": Record(
        Prior,
        tags("space pseudo_weight unseen_probability floors row_weight ratings"),
        {"floors": _numbers},
    ),
    "cluster_features": Record(ClusterFeatures, tags("likelihood summaries has_noise")),
    "likelihood": Record(
        Likelihood, tags("space precisions row_weight"), {"precisions": _dense_numbers}
    ),
    "exemplars": Record(
        Exemplars,
        tags("metric table rows n_given labels radius vote_exponent cluster_radii"),
        labels="labels",
    ),
    "projection": Record(
        Projection, tags("space axes variances total_variance contributions"), {"axes": _values}
    ),
    "regions": Record(Regions, tags("space levels tolerance"), {"levels": _values}),
    "voters": Record(
        Voters,
        tags("ranked n_intervals grouping losses outlier_threshold n_neighbors by_class classes"),
    ),
    "class_clusters": Record(
        ClassClusters,
        tags("summaries classes n_classes kind relevance"),
        {"relevance": _values},
        "summaries.space",
    ),
    "ensemble": Record(Ensemble, tags("schema members combiner")),
    "grid": Record(Grid, tags("n_rows n_columns hexagonal")),
    "leaves": Record(Leaves, tags("summaries n_rows n_copies")),
}
