"""A private clone for each run, and the sandboxed shell that works in it."""
