import pytest

from ticketsmith.agent.tools.base import ToolError
from ticketsmith.agent.tools.edit_file import EditFile
from ticketsmith.agent.tools.read_file import ReadFile

GO = b'func main() {\n\tif ready {\n\t\tstart("a")\n\t}\n}\n'
TWINS = b"""def net(x):
    total = x * 2
    return total


def gross(x):
    total = x * 3
    return total
"""


@pytest.fixture
def edit(bench, root):
    """Edits a new file and gives its bytes."""

    async def edit(data, old, new, name="file.txt", **options):
        (root / name).write_bytes(data)
        await EditFile(path=name, old=old, new=new, **options).run(bench)
        return (root / name).read_bytes()

    return edit


@pytest.fixture
def refusal(edit, root):
    """The reason why an edit was refused, having checked that the file is untouched."""

    async def refusal(data, old, new="changed", **options):
        with pytest.raises(ToolError) as caught:
            await edit(data, old, new, **options)
        assert (root / "file.txt").read_bytes() == data
        return str(caught.value)

    return refusal


@pytest.mark.parametrize(
    ("data", "old", "new", "expected"),
    [
        pytest.param(
            b"a\r\nb\r\nc\r\n", "a\nb", "a\nx\nb", b"a\r\nx\r\nb\r\nc\r\n", id="LF text in a CRLF file"
        ),
        pytest.param(b"a\nb\n", "a\r\nb", "a\r\nx", b"a\nx\n", id="CRLF text in an LF file"),
        pytest.param(
            b"a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "a\nB\nC2\nd", b"a\r\nB\nC2\r\nd\n", id="mixed endings"
        ),
        pytest.param(b"\xef\xbb\xbfa\nb\n", "a", "x", b"\xef\xbb\xbfx\nb\n", id="BOM"),
        pytest.param(b"\xef\xbb\xbfa\n", "\ufeffa", "\ufeffx", b"\xef\xbb\xbfx\n", id="BOM in old"),
        pytest.param(
            b"caf\xe9\nb\n\x93q\x94\n", "b", "x", b"caf\xe9\nx\n\x93q\x94\n", id="Windows-1252 far away"
        ),
        pytest.param(
            b"caf\xe9 = 1\n", "caf\ufffd = 1", "caf\ufffd = 2", b"caf\xe9 = 2\n", id="Windows-1252 copied"
        ),
        pytest.param(
            b"a\xe9 b\xe8\n", "a\ufffd b\ufffd", "b\ufffd a\ufffd", b"b\xe8 a\xe9\n", id="stray bytes moved"
        ),
        pytest.param(b"a\nb", "b", "x", b"a\nx", id="no final newline"),
        pytest.param(b"a\nb", "b\n", "x\n", b"a\nx", id="no final newline though old has one"),
        pytest.param(b"a\nb", "b\n", "", b"a", id="last line deleted"),
        pytest.param(b"a\nb\n\n", "b", "x", b"a\nx\n\n", id="blank last line"),
        pytest.param(b"a\x0cb\rc\nd\n", "d", "x", b"a\x0cb\rc\nx\n", id="form feed and lone CR"),
        pytest.param(b"", "", "x\n", b"x\n", id="empty file"),
    ],
)
async def test_bytes_outside_the_change_are_kept(edit, data, old, new, expected):
    assert await edit(data, old, new) == expected


@pytest.mark.parametrize(
    ("data", "old", "new", "expected"),
    [
        pytest.param(
            GO,
            '    if ready {\n        start("a")\n    }',
            "    if ready {\n        for {\n            start()\n        }\n    }",
            b"func main() {\n\tif ready {\n\t\tfor {\n\t\t\tstart()\n\t\t}\n\t}\n}\n",
            id="spaces for tabs",
        ),
        pytest.param(
            b"class A:\n    def f(self):\n        return 1\n",
            "def f(self):\n  return 1",
            "def f(self):\n  if self:\n    return 2\n\ndef g(self):\n  pass",
            b"class A:\n    def f(self):\n        if self:\n            return 2\n"
            b"\n    def g(self):\n        pass\n",
            id="dedented and half as wide",
        ),
        pytest.param(
            b"if a:\n\tif b:\n\t\tc()\n",
            "        c()",
            "        c()\n    d()",
            b"if a:\n\tif b:\n\t\tc()\n\td()\n",
            id="new line shallower than old",
        ),
        pytest.param(
            b"    a = 1\n    b = 2\n",
            "a = 1\nb = 2",
            "a = f(1,\n      2)\nb = 2",
            b"    a = f(1,\n          2)\n    b = 2\n",
            id="aligned continuation",
        ),
        pytest.param(
            b"a  = 1 \n\nb\n", "a = 1\nb", "a = 1\nc", b"a  = 1 \n\nc\n", id="context keeps its spaces"
        ),
        pytest.param(
            b"a\nb\n", "\na\n\nb\n\n", "\na\n\nc\n\n", b"a\nc\n", id="blank lines that the file lacks"
        ),
        pytest.param(b"a\n\tb\nc\n", "  b\n", "", b"a\nc\n", id="deleted line"),
    ],
)
async def test_text_with_other_whitespace_is_fitted_to_the_file(edit, data, old, new, expected):
    assert await edit(data, old, new) == expected


async def test_success_is_one_short_line(bench, root):
    (root / "cart.py").write_bytes(TWINS)
    assert await EditFile(path="cart.py", old="* 3", new="* 4").run(bench) == "Edited cart.py at line 7."


async def test_text_in_two_places_is_refused_with_its_lines(refusal):
    assert "lines 3, 8" in await refusal(TWINS, "return total")
    assert "lines 3, 8" in await refusal(TWINS, "\treturn total")
    assert "lines 1, 2" in await refusal(b"a\na\na\n", "a\na")


async def test_exact_match_wins_over_a_loose_one(edit):
    assert await edit(b"\tx = 1\n  x = 1\n", "  x = 1", "  x = 2") == b"\tx = 1\n  x = 2\n"


async def test_replace_all(edit):
    assert await edit(b"a\r\nba\na", "a", "x\ny", replace_all=True) == b"x\ny\r\nbx\ny\nx\ny"


async def test_similar_function_is_never_taken_for_the_one_meant(refusal):
    reason = await refusal(TWINS, "def gross(x):\n    total = x * 2\n    return total")
    assert "Line 7 differs where old has `2`" in reason
    assert "6 def gross(x):\n7     total = x * 3\n8     return total" in reason


async def test_other_nesting_is_a_miss_that_names_the_whitespace(refusal):
    reason = await refusal(GO, '    if ready {\n    start("a")')
    assert "Line 2 is indented with 1 tab, and old with 4 spaces" in reason
    assert '3 \t\tstart("a")' in reason


@pytest.mark.parametrize(
    ("data", "old", "hint"),
    [
        (b"x\nprint(Total)\n", "print(total)", "letter case"),
        ("say(\u201chello there\u201d)\n".encode(), 'say("hello there")', "U+201C"),
        (TWINS, "6 def gross(x):\n7     total = x * 3", "line numbers"),
        (TWINS, "import antigravity", "Nothing there is like it"),
        (b"key = abc\n", "key = [masked]", "hides a secret"),
        (TWINS, "", "old is empty"),
        (TWINS, " \t", "old is not in"),
    ],
)
async def test_miss_names_its_cause(refusal, data, old, hint):
    assert hint in await refusal(data, old)


async def test_repeated_edit_is_told_that_it_is_done(refusal):
    assert "already at line 7" in await refusal(
        TWINS, "x * 9\n    return total", "total = x * 3\n    return total"
    )


async def test_edit_that_changes_nothing_is_an_error(refusal):
    assert "same" in await refusal(b"a\r\n", "a\r\n", "a\n")


async def test_line_numbers_are_never_written(refusal):
    assert "line numbers" in await refusal(TWINS, "def net(x):", "1 def net(x):\n2     total = x * 2")


async def test_code_is_not_swapped_for_a_placeholder(refusal):
    assert "placeholder" in await refusal(TWINS, "    total = x * 2\n", "    # ... existing code ...\n")


@pytest.mark.parametrize(
    ("data", "kind"),
    [("a b\n".encode("utf-16"), "UTF-16"), ("a".encode("utf-16-le"), "binary"), (b"a\0", "binary")],
)
async def test_file_that_is_not_plain_text_is_refused(refusal, data, kind):
    assert kind in await refusal(data, "a")


async def test_encodings_are_not_mixed(refusal):
    assert "two encodings" in await refusal(b"caf\xe9\nb\n", "b", "thé")


async def test_stand_in_never_replaces_a_real_byte(refusal):
    assert "not UTF-8" in await refusal(b"caf\xe9\n", "caf\ufffd", "th\ufffd")


async def test_broken_syntax_is_applied_and_its_line_given(bench, root):
    (root / "a.py").write_text("x = 1\ny = f(2)\n")
    assert "syntax error at line 2: y = f(2" in await EditFile(path="a.py", old="2)", new="2").run(bench)
    assert "syntax" not in await EditFile(path="a.py", old="x = 1", new="x = 5").run(bench)
    assert "syntax" not in await EditFile(path="a.py", old="f(2", new="f(3)").run(bench)
    assert (root / "a.py").read_text() == "x = 5\ny = f(3)\n"


async def test_script_stays_executable(bench, root):
    (root / "go.sh").write_text("echo a\n")
    (root / "go.sh").chmod(0o755)
    await EditFile(path="go.sh", old="echo a", new="echo b").run(bench)
    assert (root / "go.sh").stat().st_mode & 0o777 == 0o755


async def test_link_stays_a_link_and_its_target_is_what_changed(bench, root):
    (root / "real.txt").write_text("a\n")
    (root / "link.txt").symlink_to("real.txt")
    call = EditFile(path=str(root / "link.txt"), old="a", new="b")
    assert call.touches() is None
    await call.run(bench)
    assert (root / "link.txt").is_symlink()
    assert await ReadFile(path="real.txt").run(bench) == "1 b"
    assert call.touches() == ["real.txt"]


async def test_link_out_of_the_workspace_is_refused(bench, root, tmp_path):
    (tmp_path / "outside.txt").write_text("a\n")
    (root / "link.txt").symlink_to(tmp_path / "outside.txt")
    with pytest.raises(ToolError, match="outside"):
        await EditFile(path="link.txt", old="a", new="b").run(bench)
    assert (tmp_path / "outside.txt").read_text() == "a\n"


async def test_edit_waits_for_the_plan(bench, refusal):
    bench.writable = False
    assert "plan first" in await refusal(b"a\n", "a")
