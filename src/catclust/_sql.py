"""A fitted model as SQL."""

from collections.abc import Sequence
from typing import Any, Literal

from catclust._analysis.recency import Backdated, DateLike
from catclust._checks import check_choice
from catclust._lazy import require_extra
from catclust._model.scorer.compiler import compile_model
from catclust._model.scorer.plain import Compiled


def to_sql(
    model: Any,
    dialect: Literal["duckdb", "postgres", "sqlite"],
    *,
    table: str | None = None,
    columns: Sequence[str] | None = None,
    reference_date: DateLike = None,
) -> str:
    """Write one SQL expression that gives a row's label, as ``predict`` does.

    It gives -1 for a row with no observed cell, and NULL where a measured column holds infinity or
    text that is no number. It needs the ``sql`` extra.

    Parameters
    ----------
    model : fitted estimator, Segmentation or TypingTool
        Of centres, medoids, latent classes or a map.
    dialect : {"duckdb", "postgres", "sqlite"}
    table : str, optional
        The name or alias that qualifies each column, as a join may need.
    columns : sequence of str, optional
        The database's name for each column of the model's schema, in order. By default they are
        the names of the fit.
    reference_date : date or ISO text, optional
        For a segmentation or a typing tool, as in `Segmentation.predict`.

    Returns
    -------
    str

    Examples
    --------
    >>> import sqlite3
    >>> import catclust as cc
    >>> model = cc.KModes(2, random_state=0).fit({"pet": ["cat", "cat", "dog"]})
    >>> label = cc.to_sql(model, dialect="sqlite")
    >>> database = sqlite3.connect(":memory:")
    >>> database.execute(f"SELECT {label} FROM (SELECT 'Dog' AS pet)").fetchall()
    [(1,)]
    >>> database.close()
    """
    require_extra("sql", "sqlglot", "to_sql")
    from catclust._model.scorer.sql import dialects, label  # noqa: PLC0415

    chosen = dialects.DIALECTS[check_choice("dialect", dialect, list(dialects.DIALECTS))]
    if not isinstance(table, str | None):
        raise TypeError(f"table must be a name, not {table!r}.")
    compiled = compile_model(model)
    names = _names(compiled, columns)
    return label.label_sql(compiled, chosen, names, table, _elapsed(model, reference_date))


def _names(model: Compiled, columns: Sequence[str] | None) -> list[str]:
    if columns is None:
        if not model.named:
            raise ValueError("The model was fitted on a table without names, so pass columns.")
        return [str(rules.name) for rules in model.inputs]
    names = list(columns)
    if isinstance(columns, str) or not all(isinstance(name, str) for name in names):
        raise TypeError(f"columns must be a list of names, not {columns!r}.")
    if model.positions is not None and len(names) == model.width:
        return [names[j] for j in model.positions]
    if len(names) != len(model.inputs):
        raise ValueError(f"columns has {len(names)} names, but the model has {len(model.inputs)}.")
    return names


def _elapsed(model: Any, reference_date: DateLike) -> dict[int, float]:
    """Give the seconds by which each column of dates moves back."""
    if reference_date is None:
        return {}
    if not hasattr(model, "reference_date_"):
        raise TypeError("reference_date is for a segmentation or a typing tool.")
    dates = model.model_.schema_._dates
    if not dates and hasattr(model, "ranking_"):  # a typing tool may have left the dates out
        return {}
    elapsed = Backdated.of(model.model_, model.reference_date_, reference_date).elapsed
    return dict.fromkeys(dates, elapsed or 0.0)
