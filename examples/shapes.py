"""
Clusters of any shape
=====================

Two crescents among scattered rows. `KMeans` parts them by a straight line. `HDBSCAN` follows their
shapes, and leaves most of the scattered rows out.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_moons

import catclust as cc

rng = np.random.default_rng(0)
moons, _ = make_moons(1500, noise=0.06, random_state=0)
x, y = np.vstack([moons, rng.uniform((-1.5, -1), (2.5, 1.5), (60, 2))]).T
X = {"x": x, "y": y}

models = cc.KMeans(2, random_state=0), cc.HDBSCAN(100, 10)
figure, (*panels, last) = plt.subplots(1, 3, figsize=(12, 3.8), layout="constrained")
for ax, model in zip(panels, models, strict=True):
    colours = [f"C{label}" if label >= 0 else "silver" for label in model.fit_predict(X)]
    ax.scatter(x, y, s=6, c=colours)
    ax.set_title(type(model).__name__)
cc.plot.condensed_tree(models[1], ax=last)
plt.show()
