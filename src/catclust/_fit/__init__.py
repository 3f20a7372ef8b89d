"""What fits share: the base estimators, iteration, restarts, constraints, streams and Dask."""
