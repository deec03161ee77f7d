"""Finds what agents keep getting wrong, in their logs and with no model."""
