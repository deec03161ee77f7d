"""Fills this package's templates."""

from ticketsmith.pipeline.rendering import templates


def render(template: str, **values: object) -> str:
    return templates("ticketsmith.learning").get_template(template).render(values).strip()
