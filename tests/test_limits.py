"""Calls that are too large for the memory at hand. bench/test_limits.py has the slow cases."""

import pytest

from tests.support import run_python

# The address space is capped as by `ulimit -v`, at 1 GB beyond what the imports have mapped.
CAPPED = """
import resource, warnings
import numpy as np
from scipy import sparse
import catclust as cc
for name in cc.__all__:
    getattr(cc, name)
X, _ = cc.datasets.make_clusters(60_000, n_numeric=2, random_state=0)
table, labels = cc.encode(X), np.arange(60_000)
wide = {"id": labels.astype(str), "x": labels & 7}
ids = cc.Schema(nominal="all")
baskets = sparse.eye(50_000, 3000) * 300
cc.pdist(table[:2000])
warnings.simplefilter("ignore")
mapped = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (mapped + 2**30, resource.RLIM_INFINITY))
for call in CALLS:
    try:
        eval(call)
        print("no error")
    except MemoryError as error:
        print(error)
print(cc.KModes(2).fit(table).n_clusters_)
"""

CALLS = [
    "cc.pdist(table)",
    "cc.pairwise_distances(table, dtype='float32')",
    "cc.cdist(table, table[:30_000])",
    "cc.linkage(table, 'complete')",
    "cc.AgglomerativeClustering().fit(table)",
    "cc.NearestNeighbors(30_000).fit(table).kneighbors(table)",
    "cc.KHistograms(20_000, schema=ids).fit(wide)",
    "cc.KModes(20_000, schema=ids).fit(wide)",
    "cc.LatentClass(20_000, schema=ids).fit(wide)",
    "cc.FuzzyCMeans(20_000, schema=ids).fit(wide)",
    "cc.GeneticClustering(20_000, schema=ids).fit(wide)",
    "cc.SOM((200, 200), schema=ids).fit(wide)",
    "cc.GrowingCellStructures(40_000, schema=ids).fit(wide)",
    "cc.KMeans(5000, init=table[:5000], max_iter=1).fit(table[:5000]).transform(table)",
    "cc.describe(wide, labels // 2, schema=ids)",
    "cc.KModes().fit(2 * sparse.eye(10**6, 10**5))",
    "cc.KMeans(schema=cc.Schema(ignore=[0])).fit(baskets)",
]


@pytest.fixture(scope="module")
def messages():
    return run_python(f"CALLS = {CALLS}{CAPPED}").splitlines()


@pytest.mark.parametrize("call", CALLS)
def test_an_oversized_call_is_refused_with_its_size(call, messages):
    assert "GB is available" in messages[CALLS.index(call)]


def test_the_library_works_after_the_refusals(messages):
    assert messages[len(CALLS) :] == ["2"]
