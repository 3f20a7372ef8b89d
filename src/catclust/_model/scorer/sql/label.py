"""The whole expression: read the cells, pack them, and take the cluster of least cost."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from catclust._model.scorer.plain import Compiled, LikeliestClass, NearestCentre, NearestMedoid
from catclust._model.scorer.sql.cells import Cell
from catclust._model.scorer.sql.costs import centre_cost, class_cost
from catclust._model.scorer.sql.dialects import Dialect, InexpressibleError
from catclust._model.scorer.sql.distances import medoid_distance
from catclust._model.scorer.sql.features import Row
from catclust._model.scorer.sql.query import Query
from catclust._model.scorer.sql.terms import any_of, case


def label_sql(
    model: Compiled,
    dialect: Dialect,
    columns: Sequence[str],
    table: str | None,
    elapsed: Mapping[int, float],
) -> str:
    """Write the expression. `elapsed` has the seconds by which some inputs' dates move back."""
    used = sorted({feature.input for feature in model.features})
    _check_names([columns[j] for j in used], table, dialect)
    query = Query(dialect, _fresh_names([*columns, table or ""]))
    cells = {
        j: Cell(query, model.inputs[j], dialect.column(columns[j], table), elapsed.get(j, 0.0))
        for j in used
    }
    for j, cell in cells.items():
        try:
            cell.read()
        except InexpressibleError as error:
            raise ValueError(
                f"Column {columns[j]!r} holds {error}, which {dialect.name} cannot express. "
                "Convert it before the fit, or leave it out."
            ) from None
    row = Row(query, model.features, cells)
    is_refused = query.let(any_of([cell.refused for cell in cells.values()]))
    is_observed = query.let(any_of([p.is_observed for p in row.packed if p.feature.weight > 0]))
    match rule := model.rule:
        case NearestCentre():
            cluster, cost = query.for_each_cluster(len(rule.centres)), centre_cost(row, rule)
        case NearestMedoid():
            cluster, cost = query.for_each_cluster(len(rule.medoids)), medoid_distance(row, rule)
        case LikeliestClass():
            cluster, cost = query.for_each_cluster(len(rule.classes)), class_cost(row, rule)
        case _:
            raise TypeError(
                f"{model.method} cannot be written as SQL. Centres, medoids, latent classes and "
                "maps can, and so can the typing tool of any segmentation."
            )
    label = cluster
    if model.numbering is not None:
        label = case(enumerate(model.numbering.tolist()), of=cluster)
    label = case([(is_refused, None), (is_observed, label)], -1)
    return str(query.select(label, least=[cost, cluster]).node.sql(dialect.name))


def _check_names(columns: Sequence[str], table: str | None, dialect: Dialect) -> None:
    for name in [*columns, *([] if table is None else [table])]:
        if not name or "\0" in name:
            raise ValueError(f"{name!r} cannot be a name in {dialect.name}. Pass other columns.")
    seen: dict[bytes, str] = {}
    for name in columns:
        if (key := dialect.identity(name)) in seen:
            raise ValueError(
                f"{dialect.name} cannot tell column {seen[key]!r} from {name!r}. Rename one in the "
                "database, and pass the names as columns."
            )
        seen[key] = name


def _fresh_names(taken: Sequence[str]) -> Iterator[str]:
    prefix = "_"
    while any(name.startswith(prefix) for name in taken):
        prefix += "_" if len(prefix) % 2 == 0 else "0"
    return (f"{prefix}{i}" for i in count())
