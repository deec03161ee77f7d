"""Coding CLIs as agents. Each has a file here, named after its line in the table of providers."""
