import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ticketsmith.config.loading import load_settings
from ticketsmith.errors import UsageError
from ticketsmith.messaging.intents import USAGE, Intent, choose_project, read_intent
from ticketsmith.messaging.places import Place, is_listed


@pytest.mark.parametrize(
    ("message", "intent"),
    [
        ("fix #65 in shop", Intent("fix", "#65", "shop")),
        ("  Please FIX issue 65\xa0in `shop`.\r\n", Intent("fix", "#65", "shop")),
        ("`fix shop-12 in my shop.io`", Intent("fix", "SHOP-12", "my shop.io")),
        ("list tickets", Intent("list")),
        (
            'create ticket "Log in with "SSO"" in shop\r\nSoon',
            Intent("create", 'Log in with "SSO"', "shop", "Soon"),
        ),
        ("init shop", Intent("init", project="shop")),
        ("cancel run AB12cd34", Intent("cancel", "ab12cd34")),
        ("", Intent("help")),
    ],
)
def test_a_request_is_read_as_people_type_it(message, intent):
    assert read_intent(message) == intent


@pytest.mark.parametrize(
    "message",
    ["cancel that meeting", "fix #1 and #2", "fix ../other", "fix #1\nbut not the tests", "create " * 10**5],
    ids=lambda message: message[:20],
)
def test_what_is_not_quite_a_request_does_nothing(message):
    with pytest.raises(UsageError):
        read_intent(message)


def test_every_example_in_the_help_is_understood():
    assert [read_intent(example).verb for example, _ in USAGE.values()] == list(USAGE)


@given(st.lists(st.sampled_from(["#1", " in ", "shop", "/etc", "https://a.test/o/r/issues/1", " ", "A-1"])))
def test_a_fix_names_only_a_key_and_a_known_project(words):
    with suppress(UsageError):
        intent = read_intent("fix " + "".join(words))
        assert re.fullmatch(r"#\d+|\w+-\d+", intent.subject)
        assert choose_project(intent.project, ["shop", "blog"]) == "shop"


def test_ids_count_as_they_are_copied_and_names_are_refused(smith):
    guid = "AAAAAAAA-0000-0000-0000-000000000001"
    ours = f"app_id: {guid}, tenant_id: {guid}, people: [{guid}]"
    smith.configure(f'teams: {{{ours}, channels: ["19%3Aabc%40thread.tacv2"]}}')
    settings = load_settings(smith.variables)
    assert is_listed(settings, Place(service="teams", room="19:abc@thread.tacv2", is_direct=False))
    assert is_listed(settings, Place(service="teams", room=guid.lower(), is_direct=True))
    assert not is_listed(settings, Place(service="slack", room=guid, is_direct=True))
    smith.configure("slack:\n  channels: [generally]")
    with pytest.raises(UsageError, match=r"line 2.*give the id and not a name"):
        load_settings(smith.variables)
