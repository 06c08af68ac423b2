"""The opening view: the cards, their scores, and the panels around them."""
