import pytest

from tests.support.repos import git, write_files
from ticketsmith.agent.tools.base import ToolError
from ticketsmith.agent.tools.list_files import LIMIT_BYTES, ListFiles
from ticketsmith.agent.tools.selection import list_folder


async def test_each_folder_is_named_once(bench, root):
    assert await ListFiles().run(bench) == "No files."
    write_files(root, dict.fromkeys(["a.txt", "src/b.py", "src/c.py", "src/deep/d.py"], ""))
    assert await ListFiles().run(bench) == "./: a.txt\nsrc/: b.py, c.py\nsrc/deep/: d.py"
    assert await ListFiles(path=str(root / "src/deep")).run(bench) == "src/deep/: d.py"
    assert await ListFiles(path="d.*").run(bench) == "src/deep/: d.py"
    with pytest.raises(ToolError, match="Nearest: src/deep"):
        await ListFiles(path="deep").run(bench)


async def test_large_tree_is_summed_up_by_folder(bench, root):
    write_files(root, {f"src/part{n % 3}/module_number_{n}.py": "" for n in range(900)})
    assert (await ListFiles().run(bench)).startswith(
        "src/: part0/ (300), part1/ (300), part2/ (300)\n[900 files"
    )
    flat = await ListFiles(path="src/part0").run(bench)
    assert len(flat) < LIMIT_BYTES + 400
    assert "more names are not shown" in flat


async def test_plain_folder_is_listed_as_git_would(bench, root):
    names = [
        "a.log",
        "keep.log",
        "top.txt",
        "src/top.txt",
        "src/b.log",
        "src/c.tmp",
        "out/keep.log",
        "lib/out",
    ]
    ignores = {
        ".gitignore": "\ufeff*.log\r\n!keep.log\r\n/top.txt\r\nout/\r\nbad\\",
        "src/.gitignore": "!b.log\n*.tmp\n",
    }
    write_files(root, dict.fromkeys(names, "") | ignores)
    listed = await list_folder(bench.files)
    git(root, "init", "--quiet")
    assert listed == git(root, "ls-files", "--others", "--exclude-standard").split()
    assert await list_folder(bench.files) == listed
