"""Fitting on Dask data frames. Dask is imported only once such a frame is passed."""
