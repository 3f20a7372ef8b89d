"""k-modes."""

from catclust._cluster.lloyd import LloydClusterer, fit_with_links


class KModes(LloydClusterer):
    """Cluster categories around their most frequent levels (Huang, 1998).

    A row's cost is its number of mismatches with the centre. Numbers with over 20 distinct values
    are cut into bins, unless they look like level codes in a table of only whole numbers.

    Parameters
    ----------
    n_clusters : int
    init, n_init, max_iter, tol, random_state, verbose, schema
        As in `KMeans`, whose attributes it has too.

    Examples
    --------
    >>> import catclust as cc
    >>> rows = [["a", "x"], ["a", "x"], ["a", "y"], ["b", "z"], ["b", "z"]]
    >>> model = cc.KModes(2, init="cao").fit(rows)
    >>> model.cluster_centers_, model.inertia_
    ([['a', 'x'], ['b', 'z']], 1.0)
    """

    _kind = "modes"
    _reading = "categories"
    _numbers = "none"

    fit = fit_with_links
