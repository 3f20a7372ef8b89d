"""Writes results into the tables of docs/performance.md, and draws its chart from them.

A row is its figures and then any targets. The terminal shows it whole. A page takes as many cells
as its table has columns, and no mark of a miss.
"""

import re
from pathlib import Path

from matplotlib.figure import Figure

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
MISSED = " (missed)"


def duration(seconds):
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{_figure(seconds * scale)} {unit}"


def _figure(value):
    return f"{value:.0f}" if value >= 10 else f"{value:.1f}" if value >= 1 else f"{value:.2g}"


def ratio(value, missed=False):
    return f"{_figure(value)}x{MISSED * bool(missed)}"


def speed_row(job, seconds, peer, peer_seconds, must, aim):
    gain = peer_seconds / seconds
    named = {"must": must, "aim": aim}
    targets = [f"{name} {x:g}x{MISSED * bool(gain < x)}" for name, x in named.items() if x]
    return [job, peer, duration(peer_seconds), duration(seconds), ratio(gain), *targets]


def limit_row(job, value, most, unit):
    return [job, f"{_figure(value)}{unit}", f"limit {most:g}{unit}{MISSED * bool(value > most)}"]


def _merge(text, name, fresh):
    """Replace the rows of the jobs that ran, and keep the others."""
    table = re.search(rf"<!-- {name} -->\n\|.*\n(\|.*)\n((?:\|.*\n)*)", text)
    n_columns = table[1].count("|") - 1
    rows = [[cell.strip() for cell in line[1:-1].split("|")] for line in table[2].splitlines()]
    fresh = [[cell.removesuffix(MISSED) for cell in row[:n_columns]] for row in fresh]
    merged = list({row[0]: row for row in rows + fresh}.values())
    body = "".join(f"| {' | '.join(row)} |\n" for row in merged)
    return text[: table.start(2)] + body + text[table.end(2) :], merged


def _draw(rows):
    """Bars start at a tie, so a loss points left."""
    rows = sorted(rows, key=lambda row: float(row[4].rstrip("x")))
    ratios = [float(row[4].rstrip("x")) for row in rows]
    jobs = [f"{job}\nagainst {peer}".replace("`", "") for job, peer, *_ in rows]
    figure = Figure(figsize=(10, 1 + 0.38 * len(rows)), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="the peer's time over ours")
    colours = ["#3b75af" if value >= 1 else "#c44e52" for value in ratios]
    bars = axes.barh(jobs, [value - 1 for value in ratios], left=1, color=colours)
    axes.bar_label(bars, [row[4] for row in rows], padding=3)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xlim(min(1, *ratios) / 2, max(1, *ratios) * 2)
    axes.tick_params("y", labelsize=9)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.margins(y=0.01)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(PAGE.with_name("speed.png"), dpi=90, metadata={"Software": None})


def write_table(page, name, rows):
    """Update one table of any page, and give all its rows."""
    text, merged = _merge(page.read_text(), name, rows)
    page.write_text(text)
    return merged


def write(tables):
    for name, fresh in tables.items():
        rows = write_table(PAGE, name, fresh)
        if name == "speed":
            _draw(rows)
