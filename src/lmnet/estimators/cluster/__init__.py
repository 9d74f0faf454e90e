"""Fitting and predicting on Dask. Dask itself is imported only when it is used."""
