"""Evidence from tests: setting a repository up, running its tests, and proving a change."""
