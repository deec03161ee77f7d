import os

import pytest

from tests.support.repos import write_files
from ticketsmith.workspace.files import Files, OutsideWorkspace


@pytest.mark.parametrize(
    "path", ["../outside", "link", "up/outside", ".git/config", "d/.GIT/x", "fifo", "a\0"]
)
def test_escapes_and_special_files_are_refused(tmp_path, path):
    write_files(tmp_path, {"outside": "mine", "root/.git/config": ""})
    (tmp_path / "root/link").symlink_to(tmp_path / "outside")
    (tmp_path / "root/up").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "root/fifo")
    with pytest.raises(OutsideWorkspace):
        Files(tmp_path / "root").read(path)
    with pytest.raises(OutsideWorkspace):
        Files(tmp_path / "root").write(path, b"x")


def test_write_keeps_the_mode_and_spares_a_hard_link(tmp_path):
    write_files(tmp_path, {"logs/old": "old", "root/a": ""})
    (tmp_path / "logs/old").chmod(0o755)
    (tmp_path / "root/run").hardlink_to(tmp_path / "logs/old")
    files = Files(tmp_path / "root", also_readable=[tmp_path / "logs"])
    files.write("run", b"new")
    assert (files.read("run"), files.read(tmp_path / "logs/old")) == (b"new", b"old")
    assert files.resolve("run").stat().st_mode & 0o777 == 0o755
    with pytest.raises(OutsideWorkspace):
        files.write(tmp_path / "logs/old", b"")
