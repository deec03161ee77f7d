"""A step is an async function that names what it needs, as a pytest test names its fixtures.

It can be killed at any line and will then start again from the top, so it reads the run's state to see
what is already done.
"""
