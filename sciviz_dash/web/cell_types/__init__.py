"""The Cell types view: from clusters to named classes."""
