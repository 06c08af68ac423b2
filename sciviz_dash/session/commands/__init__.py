"""What a user can do, by topic. `turn.py` says how a command is written."""
