import pytest

from ticketsmith.agent.tools.base import ToolError
from ticketsmith.agent.tools.write_file import WriteFile

CODE = "def a():\n    return 1\n\n\ndef b():\n    return 2\n"


async def test_new_file_gets_its_folders_and_exact_content(bench, root):
    assert await WriteFile(path="a/b/c.txt", content="x\r\né").run(bench) == "Created a/b/c.txt (2 lines)."
    assert (root / "a/b/c.txt").read_bytes() == "x\r\né".encode()
    await WriteFile(path="a/__init__.py", content="").run(bench)
    assert (root / "a/__init__.py").read_bytes() == b""


async def test_overwrite_keeps_bom_endings_stray_bytes_and_mode(bench, root):
    (root / "a.txt").write_bytes(b"\xef\xbb\xbfone\r\ncaf\xe9\r\n")
    (root / "a.txt").chmod(0o755)
    await WriteFile(path="a.txt", content="two\nthree\ncaf\ufffd\n").run(bench)
    assert (root / "a.txt").read_bytes() == b"\xef\xbb\xbftwo\r\nthree\r\ncaf\xe9\r\n"
    assert (root / "a.txt").stat().st_mode & 0o777 == 0o755


@pytest.mark.parametrize(
    "line",
    [
        "# ... rest of the file unchanged ...",
        "# rest unchanged",
        "// Rest of the code remains the same",
        "// ... existing code ...",
        "/* existing methods... */",
        "<!-- rest of file -->",
        "{/* ... rest of the component */}",
        "# (other functions unchanged)",
        "# Rest of the class remains unchanged.",
        "... (rest of file omitted)",
        "[previous code here]",
    ],
)
async def test_code_is_not_swapped_for_a_placeholder(bench, root, line):
    (root / "a.py").write_text(CODE)
    with pytest.raises(ToolError, match="placeholder"):
        await WriteFile(path="a.py", content=f"def a():\n    return 3\n{line}\n").run(bench)
    assert (root / "a.py").read_text() == CODE


@pytest.mark.parametrize(
    "line",
    [
        "# The rest of the file is parsed lazily.",
        "# Leave the input unchanged.",
        "# Existing code relies on this order",
        "...",
        "...rest,",
        "...existing,",
        "[...previous, item]",
        "(...rest) => rest",
    ],
)
async def test_ordinary_lines_are_not_taken_for_placeholders(bench, root, line):
    (root / "a.txt").write_text(CODE)
    await WriteFile(path="a.txt", content=f"{line}\n").run(bench)
    assert (root / "a.txt").read_text() == f"{line}\n"


async def test_secret_is_not_overwritten_by_its_mask(bench, root):
    (root / "app.ini").write_text("key = real-value\nport = 1\n")
    with pytest.raises(ToolError, match="edit_file"):
        await WriteFile(path="app.ini", content="token = [masked]\nport = 2\n").run(bench)
    assert "real-value" in (root / "app.ini").read_text()


async def test_file_that_really_says_masked_can_be_rewritten(bench, root):
    (root / "a.txt").write_text("shown as [masked]\na\n")
    await WriteFile(path="a.txt", content="shown as [masked]\nb\n").run(bench)
    assert (root / "a.txt").read_text().endswith("b\n")


async def test_new_file_with_broken_syntax_is_pointed_out(bench):
    assert "syntax error at line 2" in await WriteFile(path="a.py", content="a = 1\ndef (:\n").run(bench)


@pytest.mark.parametrize(
    "path", ["../out.txt", ".git/config", "src", "new/", "src/a.txt/b", "a\0b", "", "x" * 300]
)
async def test_path_that_cannot_be_a_file_of_the_project_is_refused(bench, root, path):
    (root / "src").mkdir()
    (root / "src/a.txt").write_text("a")
    with pytest.raises(ToolError):
        await WriteFile(path=path, content="x").run(bench)
    assert not (root.parent / "out.txt").exists()


async def test_write_waits_for_the_plan(bench, root):
    bench.writable = False
    with pytest.raises(ToolError, match="plan first"):
        await WriteFile(path="a.txt", content="x").run(bench)
    assert not (root / "a.txt").exists()
