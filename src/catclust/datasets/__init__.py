"""Real tables to try methods on, and generated ones with known clusters."""

from catclust.datasets._bundled import load_heart, load_mushroom
from catclust.datasets._jobs import make_households, make_survey
from catclust.datasets._planted import make_clusters

__all__ = ["load_heart", "load_mushroom", "make_clusters", "make_households", "make_survey"]
