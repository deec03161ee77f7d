"""Prices a basket."""
