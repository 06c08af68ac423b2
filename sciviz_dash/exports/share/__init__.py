"""Share: one HTML file in which a piece of work, or a lesson, can be explored without a server."""
