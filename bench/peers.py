"""What a peer must be given to do the same job."""

import numpy as np
from scipy.spatial.distance import pdist

from bench import workloads


def gower_by_scipy(frame):
    """Condensed Gower distances of a frame whose gaps are all in nominal columns."""
    numbers, codes = workloads.split(frame)
    observed = (codes >= 0)[:, (codes < 0).any(axis=0)]
    total = pdist(numbers / np.ptp(numbers, axis=0), "cityblock")
    total += codes.shape[1] * pdist(codes, "hamming")
    total -= observed.shape[1] * pdist(observed, "hamming")  # a gap against a level is no mismatch
    return total / (frame.shape[1] - observed.shape[1] * pdist(observed, "russellrao"))
