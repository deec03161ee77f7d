"""A conversation with an agent in the user's own folder: what the terminal and the library both use."""
