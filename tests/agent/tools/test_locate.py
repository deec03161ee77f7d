from functools import partial

import pytest

from tests.support.repos import make_repo
from tests.support.workspaces import environment_in
from ticketsmith.agent.tools.base import ToolError
from ticketsmith.agent.tools.locate import Locate
from ticketsmith.knowledge.index import open_index


async def test_best_file_comes_first_with_lines_to_read(bench, root, tmp_path):
    make_repo(
        root, {"cart.py": "def apply_discount(total):\n    return total\n", "mail.py": "def send(): ...\n"}
    )
    bench.index = partial(open_index, tmp_path / "index", root, environment_in(tmp_path))
    shown = await Locate(query="the discount is applied twice").run(bench)
    assert shown.split("\n")[0] == "cart.py: apply_discount 1-2"


async def test_folder_without_an_index_points_to_grep(bench):
    with pytest.raises(ToolError, match="grep"):
        await Locate(query="discount").run(bench)
