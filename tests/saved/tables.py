"""The rows behind the released files. They must never change, whatever the libraries' versions.

So they are drawn by `random.random`, whose sequence Python promises, and times have a stated unit.
"""

from datetime import date, time
from decimal import Decimal
from random import Random
from uuid import UUID

import numpy as np
import pandas as pd
import scipy

import catclust as cc

N_ROWS = 60


def classes(n_rows):
    return np.arange(n_rows) % 3


def weights(n_rows):
    return np.resize([1, 2.5, 0.25, 0, 3, 1, 1], n_rows)


def _drawer(seed, n_rows):
    """Give a function that draws a column, in which each class favours a part of the values."""
    uniform = Random(seed).random

    def draw(values, gaps=0.08):
        def cell(group):
            at = (group + uniform()) / 3 if uniform() < 0.85 else uniform()
            return None if uniform() < gaps else values[int(at * len(values))]

        return [cell(group) for group in range(3) for _ in range(n_rows // 3)]

    order = np.arange(n_rows).reshape(3, -1).T.ravel()
    return lambda *given: pd.Series(draw(*given), dtype=object).iloc[order].reset_index(drop=True)


def _days(counts):
    return pd.to_datetime(counts.astype(float) + 18262, unit="D").dt.as_unit("us")


def _seconds(counts):
    return pd.to_timedelta(counts.astype(float), unit="s").dt.as_unit("us")


def mixed(seed=0, n_rows=N_ROWS):
    """Text and numbers with gaps. Any seed but 0 adds unseen levels and a number out of range."""
    draw = _drawer(seed, n_rows)
    X = pd.DataFrame(
        {
            "colour": draw(["red", "green", "blue"], 0),
            "shape": draw(["disc", "ring", "star", "cube"]),
            "price": draw([i / 8 for i in range(200)]).astype(float),
        }
    )
    if seed:
        X.loc[[1, 5], "colour"], X.loc[2, "shape"], X.loc[3, "price"] = "pink", "cone", 99.0
        X.loc[4, ["shape", "price"]] = None, np.nan
    return X


def kinds(seed=0, n_rows=N_ROWS):
    """A column of every kind, under `schema`."""
    draw = _drawer(seed + 100, n_rows)
    X = mixed(seed, n_rows).assign(
        id=np.arange(n_rows),
        size=pd.Categorical(draw(["S", "M", "L"]), ["S", "M", "L", "XL"], ordered=True),
        grade=draw(["c", "b", "a"]),
        shop=draw([7, 2, 11], 0).astype(np.int64),
        smokes=draw([0, 0, 1]).astype(float),
        member=draw([True, False], 0).astype(bool),
        day=_days(draw(range(400))),
        seen=_days(draw(range(9))).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
        wait=_seconds(draw(range(900))),
        nothing=np.nan,
    )
    if seed:
        X.loc[0, ["size", "shop", "nothing"]] = "XL", 5, 1.0
        X.loc[6, ["size", "grade", "day", "seen", "wait"]] = None, None, pd.NaT, pd.NaT, pd.NaT
    return X


def schema(missing="skip"):
    return cc.Schema(
        nominal=["shop"],
        ordinal={"grade": ["c", "b", "a"]},
        asymmetric=["smokes"],
        ignore=["id"],
        weights={"price": 2, "shape": 0.5},
        missing=missing,
    )


def unnamed(seed=0, n_rows=N_ROWS):
    X = mixed(seed, n_rows).astype(object)
    return X.where(X.notna(), None).to_numpy().tolist()


def numbers(seed=0, n_rows=N_ROWS):
    draw = _drawer(seed, n_rows)
    return np.column_stack([draw([i / 4 for i in range(90)]) for _ in range(3)]).astype(float)


def codes(seed=0, n_rows=N_ROWS):
    draw = _drawer(seed, n_rows)
    return np.column_stack([draw(range(4 + bool(seed)), 0) for _ in range(4)]).astype(np.int64)


def baskets(seed=0, n_rows=N_ROWS):
    return codes(seed, n_rows).repeat(2, axis=1) == [0, 1, 2, 3, 1, 2, 0, 3]


def distances(seed=0, n_rows=N_ROWS):
    """From these rows to the fitted ones."""
    return np.abs(codes(seed, n_rows)[:, None] - codes()).sum(axis=2) / 16


def _of_levels(fitted, unseen):
    """Give a table of such levels. Other seeds than 0 begin with the unseen ones."""

    def table(seed=0, n_rows=N_ROWS):
        draw = _drawer(seed, n_rows)
        columns = {name: draw(levels).tolist() for name, levels in fitted.items()}
        if seed:
            for name, levels in unseen.items():
                columns[name][: len(levels)] = levels
        return pd.DataFrame({name: pd.Series(c, dtype=object) for name, c in columns.items()})

    return table


# Labels that could be taken for other spellings of one word, for numbers or for dates.
texts = _of_levels(
    {
        "answer": ["Yes", "yes ", "No", "yes", "caf\u00e9", "cafe\u0301"],
        "town": ["Leeds", "York", "Hull"],
        "dose": [" 3.5", "3.5", "4.25", "?", "-", "10"],
        "born": ["2024-03-01", "2024-03-02", "2023-12-31T09:30:00"],
        "slot": ["9:30", "2024-03", "34 mm", "N.A."],
    },
    {
        "answer": ["YES", " No", "Yes "],
        "town": ["york", "Hull ", "LEEDS"],
        "dose": ["3.50", "4.25 ", "7", 3.5, 10],
        "born": ["2024-03-03", "2024-03-01T00:00:00", date(2024, 3, 1)],
        "slot": ["09:30", "35 mm"],
    },
)

# Labels that could be taken for sets or for quantities.
objects = _of_levels(
    {
        "basket": [("egg", "ham"), ("ham", "egg"), ("tea",), ("egg", "tea")],
        "tags": [frozenset("a"), frozenset("b"), frozenset("c")],
        "opens": [time(8), time(9, 30), time(17, 0, 1)],
        "quarter": [pd.Period(f"2020Q{i}") for i in (1, 2, 4)],
        "band": [pd.Interval(0, 1.5), pd.Interval(1.5, 4), pd.Interval(4, 9)],
        ("any", 1): ["x", 2**70, 1.5, Decimal("0.1"), UUID(int=7), date(2020, 1, 2)],
    },
    {
        "basket": [("egg",), ("tea", "egg"), ()],
        "opens": [time(8, 0, 1), time(17)],
        "quarter": [pd.Period("2020Q3"), pd.Period("2021Q1")],
    },
)


def periods(seed=0, n_rows=N_ROWS):
    draw = _drawer(seed, n_rows)
    months = draw([f"2021-{i:02}" for i in range(1, 7 + 3 * bool(seed))])
    return mixed(seed, n_rows).assign(month=pd.PeriodIndex(months, freq="M"))


def cut_times(seed=0, n_rows=N_ROWS):
    """Levels that are intervals of dates and of durations."""
    draw = _drawer(seed, n_rows)
    edges = pd.Series([-1, 30, 60, 90])
    return mixed(seed, n_rows).assign(
        season=pd.cut(_days(draw(range(90))), pd.DatetimeIndex(_days(edges))),
        delay=pd.cut(_seconds(draw(range(90))), pd.TimedeltaIndex(_seconds(edges))),
    )


# Moments that differ only in their nanoseconds. The text keeps them labels.
nanoseconds = _of_levels(
    {"tick": ["never", *(pd.Timestamp(1_600_000_000 * 10**9 + i) for i in (1, 2))]}, {}
)


def held(seed=0, n_rows=N_ROWS):
    """Sets, cycles, ticks, times of day, a no-answer code and an offset, under `held_schema`."""
    draw = _drawer(seed + 200, n_rows)
    items = "abcdef" + "g" * bool(seed)
    return mixed(seed, n_rows).assign(
        basket=draw([list(items[i : i + 3]) for i in range(len(items))]),
        tags=draw([";".join(items[i : i + 2]) for i in range(len(items))]),
        hour=draw([22, 23, 0, 1, 7, 8, 14, 15]).astype(float),
        ticked=draw([None, None, 1]).astype(float),
        opens=draw([time(hour, 30) for hour in range(6, 12)]),
        score=draw([1, 2, 3, 4, 5, 99], 0).astype(np.int64),
        serial=draw(range(9), 0).astype(np.int64) + 2**60,
    )


def held_schema():
    return cc.Schema(
        sets={"tags": ";"},
        cyclic={"hour": 24},
        missing_values={"score": [99]},
        titles={"score": "How satisfied are you?"},
        value_labels={"score": {1: "Not at all", 5: "Very"}},
    )


def documents(seed=0, n_rows=N_ROWS):
    """A sparse matrix that is wide enough to stay sparse."""
    draw = _drawer(seed, n_rows)
    words = np.concatenate([draw(range(0, 260, 13), 0) for _ in range(4)]).astype(int)
    rows = np.tile(np.arange(n_rows), 4)
    return scipy.sparse.csr_array((1 + words / 64, (rows, words)), (n_rows, 260))


def flags(seed=0, n_rows=N_ROWS):
    return documents(seed, n_rows) > 0
