"""Analyses built on the methods: validation, markers, clustering, tuning, cell cycle."""
