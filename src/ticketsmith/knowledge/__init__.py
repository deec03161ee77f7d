"""Facts about a repository, found without a model."""
