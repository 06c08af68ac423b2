"""Blind placing: drawing classes apart without letting any cell's own label move it."""
