"""The durable run: a ticket goes in, a pull request comes out."""
