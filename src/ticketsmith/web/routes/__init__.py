"""One file a page: its API routes, and the page itself, which shows what they give."""
