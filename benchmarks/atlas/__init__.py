"""A large file of counts, beside scanpy on Dask."""
