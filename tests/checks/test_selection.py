from ticketsmith.checks.command import TestCommand
from ticketsmith.checks.edits import on_test_side
from ticketsmith.checks.selection import Selection, Suite

SOURCES = {
    "tests/test_cart.py": b"",
    "tests/test_checkout.py": b"from shop.cart import Cart\n",
    "tests/test_hinted.py": b"",
    "tests/test_named.py": b"def test_rounding(): ...\n",
    "tests/test_new.py": b"",
    "tests/test_far.py": b"# a cart\n" * 200_000,
}
CHANGED = ["shop/cart.py", "tests/test_new.py"]


def selections(command, budget=300):
    suite = Suite(TestCommand.parse(command), SOURCES)
    return suite.selections(CHANGED, ["tests/test_hinted.py"], "test_rounding is red", budget)


def test_a_large_suite_narrows_to_related_tests_and_then_to_required_ones():
    wide, narrow = selections("pytest")
    assert set(wide.files) == SOURCES.keys() - {"tests/test_far.py"}
    assert narrow == Selection(False, ("tests/test_named.py", "tests/test_new.py"))


def test_naming_the_whole_test_folder_is_naming_no_target():
    assert selections("pytest tests/") == selections("pytest")


def test_a_suite_that_fits_runs_whole():
    assert selections("pytest", budget=3000)[0] == Selection(True)


def test_named_targets_run_as_given():
    assert selections("pytest tests/test_far.py") == [
        Selection(True, ("tests/test_new.py", "tests/test_named.py"))
    ]


def test_a_package_named_test_is_product_code_unless_it_holds_tests():
    product = ["web/test/__init__.py", "web/test/client.py"]
    tests = ["app/test/__init__.py", "app/test/fakes.py", "app/test/test_app.py"]
    assert on_test_side([*product, *tests]) == set(tests)
