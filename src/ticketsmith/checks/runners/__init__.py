"""One file for each test runner: how to aim it at some files, and how to read its results."""
