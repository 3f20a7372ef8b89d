"""k-histograms."""

from catclust._cluster.lloyd import LloydClusterer


class KHistograms(LloydClusterer):
    """Cluster categories around the histograms of their levels (He, Xu, Deng and Dong, 2005).

    A row's cost is its mean number of mismatches with the cluster's rows. Histograms are updated
    after each pass, not after each row as in the paper, so that the order of rows does not matter.
    The cost need not fall at every pass, and `max_iter` ends a run that cycles. Numbers are
    treated as in `KModes`.

    Parameters
    ----------
    n_clusters : int
    init, n_init, max_iter, tol, random_state, verbose, schema
        As in `KMeans`, whose attributes it has too.

    Examples
    --------
    >>> import catclust as cc
    >>> rows = [["a", "x"], ["a", "x"], ["a", "x"], ["a", "y"], ["b", "z"]]
    >>> cc.KHistograms(2, init="cao").fit(rows).level_frequencies_[1]["x"]
    array([0.75, 0.  ])
    """

    _kind = "histograms"
    _reading = "categories"
    _numbers = "none"
