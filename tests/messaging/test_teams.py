import httpx2
import pytest

from tests.support.chat.teams import TENANT


@pytest.mark.parametrize("chat", ["teams"], indirect=True)
def test_only_a_token_for_this_bot_address_and_tenant_is_believed(office, chat, monkeypatch):
    monkeypatch.setenv("DANGEROUSLY_ALLOW_UNAUTHENTICATED_REQUESTS", "true")
    office.open()
    message, url = chat.message("fix #1 in shop"), f"{chat.bot_url}/webhooks/teams"
    unverified = [
        httpx2.post(url, json=message, trust_env=False),
        httpx2.post(url, json=message, headers={"Authorization": "Bearer x"}, trust_env=False),
        chat.post([]),
        chat.post(message, signer="unpublished"),
        chat.post(message, aud=TENANT),
        chat.post(message, iss=chat.origin),
        chat.post(message, exp=1),
        chat.post({**message, "serviceUrl": f"{chat.origin}/other"}),
        chat.post({**message, "serviceUrl": None}),
    ]
    assert [answer.status_code for answer in unverified] == [401] * len(unverified)
    abroad = {**message["conversation"], "tenantId": chat.stranger}
    assert chat.post({**message, "conversation": abroad}).status_code == 403
    assert chat.post({**message, "channelId": "webchat"}).status_code == 403
    assert chat.post({**message, "from": None}).status_code == 400
    assert chat.post({**message, "type": "conversationUpdate"}).status_code == 200

    chat.say("help", where=chat.elsewhere)
    assert chat.elsewhere in chat.next_with("takes no requests").text
    chat.say("help")
    assert chat.next_with("Projects: shop").message.thread == "7"
    assert (office.runs(), len(chat.messages), chat.sign_ins) == ([], 2, 1)
