"""Each chart that a user can ask for: a typed subject under a stable id, which draws itself."""
