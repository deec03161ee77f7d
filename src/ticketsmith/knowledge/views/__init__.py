"""Eight ways to look at a repository. `library.py` is the way in."""
