"""What `smith serve` answers over HTTP."""
