"""k-means (Lloyd, 1982)."""

from catclust._cluster.lloyd import LloydClusterer, fit_with_links


class KMeans(LloydClusterer):
    """Cluster around means, with each level as an indicator that is never materialised.

    A row's cost is its squared Euclidean distance from the centre. An all-numeric table is taken
    as it is, as in scikit-learn. In any other, numbers and ordinal positions are standardised.

    Parameters
    ----------
    n_clusters : int
    init : str, table or fitted estimator
        ``"k-means++"``, ``"cao"`` (dense rows far apart, with no randomness), ``"huang"``,
        ``"random"`` rows, a random ``"partition"``, or the centres to start from. ``"auto"``
        begins with fresh starts, then spends two thirds of its runs on moving one centre of the
        best result so far.
    n_init : int or "auto"
        The number of runs, of which the cheapest is kept. ``"auto"`` is 4 to 60: the smaller the
        job, the more. A start without randomness runs once.
    max_iter : int
        The most iterations of one run.
    tol : float
        A run also ends once its centres' summed squared movement is at most `tol` times the mean
        variance of the numbers and level indicators.
    random_state : int, NumPy generator or None
        A seed gives the same bits at any thread count.
    verbose : bool
        Whether to show a progress bar.
    schema : Schema, optional
        The kinds and weights of the columns.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
    cluster_centers_ : table
        Modes and means, in the input's columns, values and kind of container.
    level_frequencies_ : dict
        ``[column][level]`` is that level's share in each cluster.
    inertia_ : float
        The weighted sum of the rows' costs to their centres.
    n_clusters_ : int
        Below `n_clusters` only if the table has too few distinct rows.
    n_iter_ : int
        The iterations of the run that was kept.
    schema_ : Schema
        What was made of each column.

    Examples
    --------
    >>> import catclust as cc
    >>> rows = [["a", 1], ["a", 3], ["b", 11], ["b", 13]]
    >>> sorted(cc.KMeans(2, random_state=0).fit(rows).cluster_centers_)
    [['a', 2.0], ['b', 12.0]]
    """

    _kind = "means"
    _numbers = "plain"
    _metric = "euclidean"

    fit = fit_with_links
