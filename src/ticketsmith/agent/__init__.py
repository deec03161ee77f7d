"""The one loop that every role runs, with its tools and personas."""
