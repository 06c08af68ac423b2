"""One user's work: its state and undo, the commands that change it, and its storage."""
