"""Answering queries: the cache, the threads, and each asker's jobs."""
