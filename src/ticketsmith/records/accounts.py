"""The people who use the board."""

from datetime import datetime
from typing import Literal, get_args

from ticketsmith.records import Record

Role = Literal["viewer", "member", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)


class User(Record):
    name: str
    role: Role
    must_change_password: bool = False
    """The password was made up for them, and opens nothing but the page on which to choose one."""
    project: str | None = None
    """Their active repository."""

    def may_act_as(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)


class ApiToken(Record):
    id: str
    label: str
    created: datetime
