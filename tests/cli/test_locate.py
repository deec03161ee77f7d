import pytest

from tests.support.gitea import gitea  # noqa: F401
from tests.support.product import Smith
from tests.support.repos import make_repo

FILES = {
    "cart.py": "class Cart:\n    def total(self):\n        return 0\n",
    "post\x1b[2J.py": "def postage():\n    return 1\n",
    "dump.sql": "row\n" * 300_000,
}


@pytest.fixture
def smith(tmp_path):
    make_repo(tmp_path / "shop", FILES)
    return Smith.in_folder(tmp_path)


def test_json_lists_files_with_their_definitions(smith):
    (smith.folder / "ticket.md").write_bytes(b"\xef\xbb\xbfCart.total() is wrong\r\nSo is postage.\r\n")
    (hit,) = smith.json("locate", "--file", "ticket.md", "--repo", "shop", "--top", 1)
    assert (hit["path"], hit["symbols"][0]) == ("cart.py", {"name": "Cart.total", "start": 2, "end": 3})
    assert 0.5 < hit["score"] <= 1


def test_a_file_name_cannot_steer_the_terminal(smith):
    output = smith("locate", "postage", cwd=smith.folder / "shop").stdout
    assert "post\\x1b[2J.py" in output
    assert "postage 1-2" in output


def test_index_names_the_files_that_are_over_the_limit(smith):
    output = smith("index", "shop").stdout
    assert "Indexed 2 files with 3 definitions" in output
    assert "Over the limit of 1 MB: dump.sql" in output


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([], "Give one text"),
        (["  "], "The text is empty"),
        (["--file", "gone.md"], "Cannot read gone.md"),
        (["cart", "--repo", "shop", "--rev", "nope"], "no revision nope"),
    ],
)
def test_bad_usage_is_one_line(smith, arguments, complaint):
    done = smith("locate", *arguments)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert complaint in done.stderr


def test_a_remote_repository_is_fetched_and_kept_up_to_date(smith, gitea):  # noqa: F811
    repo = gitea.create_repo({"cart.py": FILES["cart.py"]})
    smith.variables["GITEA_TOKEN"] = gitea.token
    assert smith.json("index", "--repo", repo.url)["files"] == 1
    repo.push("main", {"refunds.py": "def refund():\n    pass\n"})
    assert smith.json("locate", "refund", "--repo", repo.url)[0]["path"] == "refunds.py"
    assert smith.json("locate", "refund", "--repo", repo.url, "--rev", "main~1") == []
