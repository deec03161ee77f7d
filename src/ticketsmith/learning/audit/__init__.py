"""Checks that what instruction files say is still true."""
