from dataclasses import dataclass, field

from .coupons import discount

SHIPPING = 495
FREE_SHIPPING_FROM = 5000


@dataclass
class Basket:
    """All amounts are in cents."""

    prices: list[int] = field(default_factory=list)
    coupon: str | None = None

    def subtotal(self) -> int:
        return sum(self.prices)

    def shipping(self) -> int:
        if not self.prices or self.subtotal() >= FREE_SHIPPING_FROM:
            return 0
        return SHIPPING

    def total(self) -> int:
        return self.subtotal() - discount(self.subtotal(), self.coupon) + self.shipping()
