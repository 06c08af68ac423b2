"""The opening view: the cards, their scores, and the sidebars around them."""
