"""Imports the SDK's token validator, without letting the SDK read a `.env` from the working directory.

That folder may be a stranger's, and its variables would become our settings.
"""

import warnings
from typing import TYPE_CHECKING
from unittest import mock

if TYPE_CHECKING:
    from microsoft_teams.apps.auth import TokenValidator


def token_validator() -> type["TokenValidator"]:
    with mock.patch("dotenv.load_dotenv"), warnings.catch_warnings(action="ignore"):
        from microsoft_teams.apps.auth import TokenValidator
    return TokenValidator
