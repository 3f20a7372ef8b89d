"""
Pictures of Mushroom
====================

Segments, a tree and two kinds of map. Given a folder, the script saves its figures there:
``python examples/pictures.py docs`` redraws those of the manual.
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

import catclust as cc

X, y = cc.datasets.load_mushroom()
found = cc.segment(X, outcomes={"class": y}, random_state=0)
segments = plt.figure(figsize=(14, 6), layout="constrained")
left, right = segments.subfigures(1, 2, width_ratios=(1.8, 1), wspace=0.04)
cc.plot.profiles(found, ax=left.subplots()).title.set_text("The segments of 8,124 mushrooms")
upper, lower = right.subplots(2, gridspec_kw={"hspace": 0.06})
cc.plot.k_curve(found, ax=upper)
cc.plot.silhouette(X, found, ax=lower)

# %%
# Ward's tree, a self-organising map, and growing cells.
som = cc.SOM((10, 12), topology="hexagonal", n_clusters=5, random_state=0).fit(X)
maps = plt.figure(figsize=(14, 7.4), layout="constrained")
top, bottom = maps.subfigures(2, height_ratios=(1.15, 1))
cc.plot.dendrogram(cc.linkage(X, "ward"), 6, max_leaves=60, ax=top.subplots())
first, second, third = (part.subplots() for part in bottom.subfigures(1, 3))
cc.plot.u_matrix(som, ax=first)
cc.plot.hit_map(som, X, y, ax=second)
cc.plot.network(cc.GrowingCellStructures(40, random_state=0).fit(X), ax=third)

if len(sys.argv) > 1:
    segments.savefig(Path(sys.argv[1], "segments.png"), dpi=120, bbox_inches="tight")
    maps.savefig(Path(sys.argv[1], "plots.png"), dpi=100, bbox_inches="tight")
else:
    plt.show()
