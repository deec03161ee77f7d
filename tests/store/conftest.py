from tests.support.stored import store, url  # noqa: F401
