from functools import partial

import pytest

from tests.support.workspaces import environment_in, sandbox_for
from ticketsmith.agent.tools.selection import list_folder
from ticketsmith.agent.tools.workbench import Workbench
from ticketsmith.workspace.files import Files
from ticketsmith.workspace.shell import Shell


@pytest.fixture
def root(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
async def bench(tmp_path, root):
    """On a plain folder, with a real sandbox."""
    environment = environment_in(tmp_path)
    shell = Shell(root, tmp_path / "scratch", await sandbox_for(environment), environment)
    files = Files(root, also_readable=[shell.logs])
    return Workbench(files, shell, partial(list_folder, files), writable=True)
