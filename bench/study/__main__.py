"""Runs every method and writes the pages."""

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from bench.study.methods import METHODS, WITHOUT_STALK_ROOT
from bench.study.page import write

results, seconds = {}, {}
with threadpool_limits(2):
    for name, method in tqdm(METHODS.items(), "Mushroom study", unit="method"):
        results[name], seconds[name] = method.run(), method.seconds()
    without = {name: method.run() for name, method in WITHOUT_STALK_ROOT.items()}
write(results, without, seconds)
