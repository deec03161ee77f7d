"""Changes text files as a model asks, keeping every byte outside the change."""
