"""Code that runs inside a toolchain: Python 3.9, the standard library, and nothing else of ours.

The runner starts a server, which forks a keeper for each cell that runs at once. A keeper forks
one script after another, and outlives each, to end whatever it left behind.
"""
