"""What the pictures have in common."""

from typing import Any, TypeVar

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

from catclust._table.text import format_cell

T = TypeVar("T")

INK, GREY, FAINT = "#22272e", "#7a828c", "#e9ecef"
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}  # for every text of the user's


def canvas(ax: Axes | None, width: float, height: float, *spines: str) -> Axes:
    """Give the axes to draw on, with only these spines. A new figure has this size in inches."""
    if ax is None:
        ax = plt.subplots(figsize=(width, height), layout="compressed")[1]
    elif not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes, not {type(ax).__name__}.")
    for side, spine in ax.spines.items():
        spine.set(visible=side in spines, color=GREY)
    ax.tick_params(color=GREY, labelsize=9)
    return ax


def entitle(ax: Axes, title: str) -> Axes:
    """Set the title, which the caller can replace with ``ax.set_title``."""
    ax.set_title(title, fontsize=11, fontweight="bold", pad=10)
    return ax


def short(value: Any, most: int = 28) -> str:
    """Write a user's value on one short line. Long names tend to differ at an end."""
    text = format_cell(str(value))
    return text if len(text) <= most else f"{text[: most - 9]}…{text[-8:]}"


def require(value: Any, kind: type[T], name: str, source: str) -> T:
    """Refuse what a picture cannot be drawn from, before any figure is opened."""
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be {source}, not {type(value).__name__}.")
    return value
