import pytest

from tests.support.repos import GIT_ENVIRONMENT, make_repo
from ticketsmith.config.environment import Environment
from ticketsmith.knowledge.index import open_index

SHOP = {
    "README.md": "# Shop\n\nInstal it with pip. Carts have totals, and coupons give discounts.\n",
    "shop/__init__.py": "",
    "shop/cart.py": (
        "from shop.coupons import discount_for\n\n\nclass Cart:\n"
        "    def add(self, item):\n        self.items.append(item)\n\n"
        "    def total(self):\n        return sum(item.price for item in self.items) - discount_for(self)\n"
    ),
    "shop/coupons.py": (
        "def discount_for(cart):\n    if cart.coupon.expired:\n"
        '        raise ValueError("this voucher is past its date")\n    return cart.coupon.amount\n'
    ),
    "shop/shipping.py": "def postage(parcel):\n    return parcel.weight * 2\n",
    "tests/test_cart.py": "from shop.cart import Cart\n\n\ndef test_total():\n    assert Cart().total\n",
    "tests/test_shipping.py": "from shop import shipping\n\n\ndef test_postage():\n    assert shipping\n",
}


@pytest.fixture
def shop(tmp_path):
    return make_repo(tmp_path / "shop", SHOP)


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def index_of(cache):
    """Opens an index. Afterwards, `.read` is how many files had to be read for it."""

    async def opened(root, **options):
        opened.read = 0

        def count(done, total):
            opened.read = total

        return await open_index(cache, root, Environment(GIT_ENVIRONMENT), on_progress=count, **options)

    return opened
