import pytest
from hypothesis import settings

from tests.support import shop
from tests.support.gitea import gitea  # noqa: F401
from tests.support.model_server import ModelServer
from tests.support.product import Smith
from tests.support.repos import make_repo

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture
def shop_repo(tmp_path):
    return make_repo(tmp_path / "shop", shop.FILES)


@pytest.fixture
def smith(tmp_path, model):
    return Smith.in_folder(tmp_path, **model.variables)


@pytest.fixture
def pipeline(smith, shop_repo):
    from tests.support.pipeline import Pipeline

    return Pipeline(smith, shop_repo)
