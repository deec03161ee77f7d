import pytest
from hypothesis import given
from hypothesis import strategies as st

from ticketsmith.languages.registry import LANGUAGES, language_of
from ticketsmith.languages.syntax import definitions, outline, structure, syntax_errors

SAMPLES = {
    "a.py": ("from .tax import rate\nclass Cart:\n    def total(self):\n        return (1)\n", ".tax.rate"),
    "a.js": ("const t = require('./tax')\nclass Cart {\n  total() {\n    return (1) }\n}\n", "./tax"),
    "a.ts": ("import t from './tax'\nclass Cart {\n  total(): number {\n    return (1) }\n}\n", "./tax"),
    "a.tsx": ("import t from './tax'\nclass Cart {\n  total = () =>\n    <b>{(1)}</b>\n}\n", "./tax"),
    "a.go": ('package a\nimport "shop/tax"\nfunc (c *Cart) total() int {\n  return (1) }\n', "shop/tax"),
    "a.rs": ("use crate::tax;\nimpl<T> Cart<T> {\n  fn total() -> u8 {\n    (1) }\n}\n", "crate::tax"),
    "a.java": ("import shop.Tax;\nclass Cart {\n  int total() {\n    return (1); }\n}\n", "shop.Tax"),
    "a.rb": ("require_relative 'tax'\nclass Cart\n  def total\n    (1) end\nend\n", "tax"),
    "a.cs": ("using Shop.Tax;\nclass Cart {\n  int total() {\n    return (1); }\n}\n", "Shop.Tax"),
    "a.cpp": ('#include "tax.h"\n\nint& Cart::total() {\n  return (1); }\n', "tax.h"),
    "a.php": (
        "<?php use Shop\\Tax;\nclass Cart {\n  function total() {\n    return (1); }\n}\n",
        "Shop\\Tax",
    ),
    "a.kt": ("import shop.Tax\nclass Cart {\n  fun total(): Int {\n    return (1) }\n}\n", "shop.Tax"),
}


@pytest.mark.parametrize("path", SAMPLES)
@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_method_is_found_with_its_owner_lines_and_imports(path, mark, newline):
    source, imported = SAMPLES[path]
    found = structure(path, (mark + source.replace("\n", newline)).encode())
    method = found.definitions[-1]
    assert (method.qualified_name, method.kind, method.start, method.end) == ("Cart.total", "method", 3, 4)
    assert found.imports == [imported]


@pytest.mark.parametrize("path", SAMPLES)
def test_only_broken_code_has_syntax_errors(path):
    source = SAMPLES[path][0]
    assert syntax_errors(path, source.encode()) == []
    assert syntax_errors(path, source.replace("(1)", "(1 +").encode())


def test_c_functions_that_return_pointers_are_found():
    source = b"struct cart { int n; };\nchar **names(void) { return 0; }\n#define TWICE(x) (2 * x)\n"
    assert [(d.name, d.end) for d in definitions("a.c", source)] == [("cart", 1), ("names", 2), ("TWICE", 3)]


def test_decorators_and_attributes_belong_to_their_definition():
    assert definitions("a.py", b"\n@cache\ndef f():\n    pass\n")[0].start == 2
    assert definitions("a.rs", b"\n#[test]\n#[ignore]\nfn f() {}\n")[0].start == 2


def test_tests_written_as_calls_are_definitions():
    (found,) = definitions("a.test.js", b"describe('x', () => {\n  it('adds 1.5', () => {\n  })\n})\n")
    assert (found.name, found.kind, found.start, found.end) == ("adds 1.5", "test", 2, 3)


def test_outline_nests_and_leaves_out_bodies():
    source = b"class A(B):\n    def f(self,\n          x):\n        # why\n        pass\n\ndef g(): pass\n"
    assert outline("a.py", source) == "1-5 class A(B)\n  2-5 def f(self, x)\n7-7 def g()"


def test_unknown_languages_have_no_outline_and_no_errors():
    assert (outline("a.txt", b"def f(:"), syntax_errors("a.txt", b"def f(:")) == ("", [])
    assert language_of("py") is None
    assert language_of("A.PY").name == "python"


@given(st.sampled_from(LANGUAGES), st.sampled_from(list(SAMPLES.values())), st.binary(), st.integers(0, 60))
def test_damaged_source_gives_lines_inside_the_file(language, sample, noise, at):
    source = sample[0].encode()[:at] + noise + sample[0].encode()[at:]
    path, last = f"a.{language.suffixes[0]}", source.count(b"\n") + 1
    assert all(1 <= found.start <= found.end <= last for found in definitions(path, source))
    assert all(1 <= line <= last for line in syntax_errors(path, source))
