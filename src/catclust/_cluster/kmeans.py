"""k-means."""

from catclust._fit.constraints import ConstrainedClusterer


class KMeans(ConstrainedClusterer):
    """Cluster around means, with each level as an indicator that is never materialised.

    A row's cost is its squared Euclidean distance from the centre. An all-numeric table is taken
    as it is, as in scikit-learn. In any other, numbers and ordinal positions are standardised.

    Parameters
    ----------
    n_clusters : int
    {shared}

    Examples
    --------
    >>> import catclust as cc
    >>> rows = [["a", 1], ["a", 3], ["b", 11], ["b", 13]]
    >>> sorted(cc.KMeans(2, random_state=0).fit(rows).cluster_centers_)
    [['a', 2.0], ['b', 12.0]]
    """

    _kind = "means"
    _numbers = "plain"
