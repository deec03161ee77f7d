import unittest

from shop.basket import Basket


class BasketTest(unittest.TestCase):
    def test_an_empty_basket_costs_nothing(self):
        self.assertEqual(Basket().total(), 0)

    def test_a_small_order_pays_for_shipping(self):
        self.assertEqual(Basket([1200]).total(), 1695)

    def test_a_large_order_ships_free(self):
        self.assertEqual(Basket([2750, 2750]).total(), 5500)

    def test_a_coupon_lowers_the_price(self):
        self.assertEqual(Basket([9000], coupon="SAVE10").total(), 8100)
