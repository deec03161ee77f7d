"""The four wire protocols. Each has a module, which imports only its own vendor's SDK."""
