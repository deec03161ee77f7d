"""Who may use the board."""

import re

from fastapi import APIRouter

from ticketsmith.errors import UsageError
from ticketsmith.records import Record
from ticketsmith.records.accounts import Role, User
from ticketsmith.web.access import Admin
from ticketsmith.web.bodies import Body
from ticketsmith.web.passwords import hashed, made_up_password, set_password
from ticketsmith.web.server import ThisServer

router = APIRouter(tags=["Users"])


class NewUser(Body):
    name: str
    role: Role = "member"


class NewRole(Body):
    role: Role


class OneTimePassword(Record):
    name: str
    password: str


@router.get("/api/users")
def list_users(_: Admin, server: ThisServer) -> list[User]:
    """Everyone, by name."""
    return server.accounts.users()


@router.post("/api/users", status_code=201)
def add_user(_: Admin, new: NewUser, server: ThisServer) -> OneTimePassword:
    """They sign in with the one-time password, and then choose their own."""
    name, password = new.name.strip().lower(), made_up_password()
    if not re.fullmatch(r"\w[\w.@+-]{0,99}", name, re.ASCII):
        raise UsageError("A name is letters and digits, and may have . _ - + @ after the first.")
    if not server.accounts.add(User(name=name, role=new.role, must_change_password=True), hashed(password)):
        raise UsageError(f'There is already a user "{name}".')
    return OneTimePassword(name=name, password=password)


@router.patch("/api/users/{name}", status_code=204)
def change_role(_: Admin, name: str, new: NewRole, server: ThisServer) -> None:
    """It holds from their next request. The last admin stays one."""
    server.accounts.change(name, role=new.role)


@router.post("/api/users/{name}/password")
def reset_password(admin: Admin, name: str, server: ThisServer) -> OneTimePassword:
    """Ends their sessions and tokens."""
    if name == admin.name:
        raise UsageError("Change your own password on the Account page.")
    set_password(server.accounts, name, password := made_up_password(), is_made_up=True)
    return OneTimePassword(name=name, password=password)


@router.delete("/api/users/{name}", status_code=204)
def remove_user(_: Admin, name: str, server: ThisServer) -> None:
    """What they did stays in the log."""
    server.accounts.remove(name)
