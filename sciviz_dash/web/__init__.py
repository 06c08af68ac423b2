"""The page: it arranges exhibits and controls, and is the only layer that knows Dash."""
