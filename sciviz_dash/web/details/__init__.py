"""The details panel: one topic at a time about the card in focus."""
