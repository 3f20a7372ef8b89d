"""Lays the results out as pages. Their prose is in templates/, under the same names."""

from functools import partial
from itertools import product
from operator import attrgetter
from pathlib import Path
from string import Template

from bench.report import PAGE, duration
from bench.study import published
from bench.study.methods import FINDING_K, N_RUNS, OTHER_KS, OTHERS, THEIRS
from bench.study.published import KS

_HERE = Path(__file__).parent
_PAGES = [PAGE.with_name("mushroom-study.md"), _HERE / "details.md"]
_PUBLISHED = {"accuracy": published.ACCURACY, "pure_clusters": published.PURE_CLUSTERS}


def _table(header, *rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def _figure(score, measure):
    return f"{score.accuracy:.1f}" if measure == "accuracy" else f"{getattr(score, measure):g}"


def _reaches(score, measure, theirs):
    """Their whole percentages seem to be rounded down, so ours are not rounded up to meet them."""
    return round(getattr(score, measure), 1) >= theirs


def _cell(name, result, k, measure):
    if k not in result.reported:
        return ""
    score, theirs = result.reported[k], _PUBLISHED[measure].get(name, {}).get(k)
    ours = _figure(score, measure)
    if theirs is None:
        return ours
    return f"{ours} ({theirs})" if _reaches(score, measure, theirs) else f"**{ours}** ({theirs})"


def _by_k(results, measure, ks):
    """Give a header and a row for each method."""
    return [
        [measure.replace("_", " ").capitalize(), *(f"k = {k}" for k in ks)],
        *([name, *(_cell(name, results[name], k, measure) for k in ks)] for name in results),
    ]


def _timed(lines, seconds):
    header, *rows = lines
    return [[*header, "Time"], *([*row, duration(seconds[row[0]])] for row in rows)]


def _reason(name, k, reaches, results, without):
    """Name the least change that reaches the study's figure."""
    method, runs = THEIRS[name], results[name].runs[k]
    if n_reach := sum(map(reaches, runs)):
        return f"{method.cause}: {n_reach} of {len(runs)} {method.varied} reach it"
    if name in without and reaches(without[name].reported[k]):
        return "Coding: reached without `stalk-root`"
    if name in without and (n_reach := sum(map(reaches, without[name].runs[k]))):
        return f"Coding and ties: without `stalk-root`, {n_reach} of {len(runs)} orders reach it"
    return "No run reaches it; see below"


def _shortfalls(results, without):
    """Give a row for each cell that is lower than the study's."""
    for name, (measure, figures) in product(THEIRS, _PUBLISHED.items()):
        for k, theirs in figures.get(name, {}).items():
            reaches = partial(_reaches, measure=measure, theirs=theirs)
            if reaches(score := results[name].reported[k]):
                continue
            low, *_, high = sorted(results[name].runs[k], key=attrgetter(measure))
            yield [
                name,
                measure.replace("_", " "),
                k,
                f"{_figure(score, measure)} ({theirs})",
                f"{_figure(low, measure)} to {_figure(high, measure)}",
                _reason(name, k, reaches, results, without),
            ]


def _finding_k(results):
    yield ["Method", "Clusters", "Accuracy", "Pure clusters", "Unlabelled, %"]
    for name in FINDING_K:
        score = results[name].reported[None]
        figures = [_figure(score, of) for of in ("n_clusters", "accuracy", "pure_clusters")]
        yield [name, *figures, f"{score.unlabelled:.1f}"]


def render(results, without, seconds):
    """Give each page's text.

    All are by method: its results, those without stalk-root if it is a tree, and its time.
    """
    theirs, others = ({name: results[name] for name in names} for names in (THEIRS, OTHERS))
    shortfalls = list(_shortfalls(results, without))
    tables = {
        "accuracy": _timed(_by_k(theirs, "accuracy", KS), seconds),
        "pure_clusters": _by_k(theirs, "pure_clusters", KS),
        "shortfalls": [["Method", "Measure", "k", "Figure", "All runs", "Reason"], *shortfalls],
        "accuracy_without": _by_k(without, "accuracy", KS),
        "pure_clusters_without": _by_k(without, "pure_clusters", KS),
        "other_accuracy": _timed(_by_k(others, "accuracy", OTHER_KS), seconds),
        "other_pure_clusters": _by_k(others, "pure_clusters", OTHER_KS),
        "finding_k": _timed(_finding_k(results), seconds),
    }
    n_cells = sum(len(row) for figures in _PUBLISHED.values() for row in figures.values())
    fields = dict(
        {name: _table(*lines) for name, lines in tables.items()},
        n_runs=N_RUNS,
        n_cells=n_cells,
        n_reached=n_cells - len(shortfalls),
        n_by_chance=sum(row[-1].startswith(("Chance", "Ties")) for row in shortfalls),
        n_by_column=sum(row[-1].startswith("Coding") for row in shortfalls),
    )
    templates = {page: (_HERE / "templates" / page.name).read_text("utf-8") for page in _PAGES}
    return {page: Template(text).substitute(fields) for page, text in templates.items()}


def write(results, without, seconds):
    for page, text in render(results, without, seconds).items():
        page.write_text(text, encoding="utf-8")
        print(f"Wrote {page}")
