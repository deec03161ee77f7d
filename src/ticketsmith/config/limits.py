"""How much one run may spend and how often it may go round."""

from pydantic import Field

from ticketsmith.config.section import Section
from ticketsmith.records.charges import Budget


class Limits(Section):
    budget_usd: float = Field(5.0, gt=0, allow_inf_nan=False)
    """Dollars a run may spend before it waits to be topped up."""
    tokens: int = Field(2_000_000, gt=0)
    """Tokens of all classes a run may use before it waits to be topped up."""
    model_calls: int = Field(150, gt=0)
    """Model calls, failed ones included, a run may make before it waits to be topped up."""
    steps: int = Field(100, gt=0)
    """Pipeline steps a run may take, inserted ones included."""
    repair_rounds: int = Field(3, ge=0)
    """Times that failing checks go back to the developer."""
    review_rounds: int = Field(2, ge=0)
    """Times that a reviewer's findings go back to the developer."""
    test_seconds: float = Field(300, gt=0)
    """Time allowed for one run of the tests."""

    def budget(self, usd: float | None = None) -> Budget:
        return Budget(usd=usd or self.budget_usd, tokens=self.tokens, calls=self.model_calls)
