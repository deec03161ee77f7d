import json
from pathlib import Path

import pytest
import yaml

from ticketsmith.messaging.slack.listeners import typed

only_slack = pytest.mark.parametrize("chat", ["slack"], indirect=True)


@only_slack
def test_only_a_fresh_signature_is_believed(office, chat):
    office.open()
    body = json.dumps({"type": "url_verification", "challenge": "echo-me"})
    refused = [chat.post(body, secret="a guess"), chat.post(body, age=400), chat.post("[", secret="")]
    assert [answer.status_code for answer in refused] == [401] * 3
    assert chat.post(body).json() == {"challenge": "echo-me"}
    assert chat.post(" " * 1_000_001).status_code == 413
    assert chat.post("ssl_check=1&token=x", secret="").status_code == 200


@only_slack
@pytest.mark.parametrize("by_socket", [False, True])
def test_the_slash_command_opens_a_form_and_nothing_shows_in_an_unlisted_channel(office, chat, by_socket):
    if by_socket:
        chat.use_socket_mode()
        office.configure()
    office.open()
    if by_socket:
        assert chat.post("{}", secret="").status_code == 401
        chat.ask_to_reconnect()
    assert chat.stranger in chat.command("", by=chat.stranger, where=chat.elsewhere)
    assert chat.forms == []

    chat.command("")
    assert "ticket" in json.loads(chat.submit(project="shop", ticket="the cart"))["errors"]
    assert "project" in json.loads(chat.submit(project="/etc", ticket="1"))["errors"]
    chat.submit(project="shop", ticket="1")
    assert chat.next_with("#1 in shop").message.room == chat.channel

    chat.say("help", bot_id="B2")
    chat.say("help", where=None, subtype="message_changed")
    assert "direct messages" in chat.command("list tickets", where=chat.elsewhere)
    assert chat.next_with("Open tickets").message.room == f"D{chat.member}"
    chat.say("status", thread_ts="1.5")
    assert chat.next_with("Runs started here").message.thread == "1.5"
    assert len(chat.messages) == 3


@pytest.mark.parametrize(
    ("sent", "seen"),
    [
        ("<@U1>: fix #1 in <http://shop.io|shop.io>", "fix #1 in shop.io"),
        ("status <@U1>", "status"),
        ("a <b> tag", "a <b> tag"),
        ("fix <#C1|65> in a &amp; b", "fix #65 in a & b"),
        ("see <https://a.test/x|the log> &lt;!here&gt;", "see the log (https://a.test/x) <!here>"),
    ],
)
def test_slacks_own_markup_is_undone(sent, seen):
    assert typed(sent).strip() == seen


def test_the_manifest_asks_for_what_the_listeners_hear():
    manifest = yaml.safe_load((Path(__file__).parents[2] / "deploy/slack/manifest.yaml").read_text())
    assert manifest["settings"]["event_subscriptions"]["bot_events"] == ["app_mention", "message.im"]
    needed = {"app_mentions:read", "im:history", "commands", "chat:write"}
    assert set(manifest["oauth_config"]["scopes"]["bot"]) == needed
    assert manifest["settings"]["interactivity"]["is_enabled"]
