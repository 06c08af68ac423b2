"""A work as a Python script that a reviewer can follow.

A work holds no record of its commands, only where they led. So the script is found by rehearsal:
each call is made on a fresh work, and kept if it leads towards the same state.
"""
