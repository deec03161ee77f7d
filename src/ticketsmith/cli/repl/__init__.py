"""The interactive front end of the library's `Agent`."""
