"""Charts drawn by Matplotlib, at an exact size and as true vectors: WebGL would give a bitmap."""
