"""Explore's details: one tile at a time about the card in focus."""
