"""The whole analysis from Python and the command line, through the page's commands and queries."""
