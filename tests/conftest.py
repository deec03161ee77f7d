import pytest
from hypothesis import settings

from tests.support import shop
from tests.support.gitea import gitea  # noqa: F401
from tests.support.model_server import ModelServer
from tests.support.postgres import database_url, postgres  # noqa: F401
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
def smith(tmp_path, model, database_url):  # noqa: F811
    shared = {"SMITH_DATABASE_URL": database_url} if database_url else {}
    return Smith.in_folder(tmp_path, **model.variables, **shared)


@pytest.fixture
def pipeline(smith, shop_repo):
    from tests.support.pipeline import Pipeline

    return Pipeline(smith, shop_repo)
