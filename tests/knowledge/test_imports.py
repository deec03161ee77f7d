import pytest

from ticketsmith.knowledge.imports import Modules


@pytest.mark.parametrize(
    ("importer", "spelled", "expected", "decoy"),
    [
        ("tests/test_a.py", "shop.tax.rate", "src/shop/tax.py", "other/tax.py"),
        ("shop/a/b.py", "..tax.rate", "shop/tax/__init__.py", "shop/a/tax.py"),
        ("shop/a.py", ".tax", "shop/tax.py", "shop/__init__.py"),
        ("shop/a.py", "json", "", "shop/formats/json.py"),
        ("src/a.ts", "./tax.js", "src/tax.ts", "tax.ts"),
        ("test/a.js", "../src", "src/index.js", "test/src/index.js"),
        ("test/a.js", "..", "index.js", "test/index.js"),
        ("src/a.js", "react", "", "src/react.js"),
        ("cmd/a.go", "example.com/shop/tax", "tax/rate.go", "tax/rate_test.go"),
        ("core/src/a.rs", "crate::{tax::Rate, self}", "core/src/tax/mod.rs", "cli/src/tax.rs"),
        ("src/main.rs", "tax", "src/tax.rs", "src/a/tax.rs"),
        ("src/a/b.rs", "super::tax::Rate", "src/a/tax.rs", "src/tax.rs"),
        ("src/A.kt", "shop.Tax.RATE", "src/main/java/shop/Tax.java", "src/main/java/other/Tax.java"),
        ("spec/a_spec.rb", "shop/tax", "lib/shop/tax.rb", "lib/tax.rb"),
        ("A.cs", "Shop.Core.Tax", "src/Shop.Core/Tax/Rate.cs", "src/Shop.Core/Cart.cs"),
        ("src/a.c", "tax.h", "src/tax.h", "other/tax.h"),
        ("src/A.php", "App\\Billing\\Tax", "src/Billing/Tax.php", "src/Tax.php"),
    ],
)
def test_an_import_resolves_to_its_file_and_not_to_a_namesake(importer, spelled, expected, decoy):
    modules = Modules([decoy, importer, *expected.split()])
    assert modules.resolve(importer, [spelled]) == expected.split()
