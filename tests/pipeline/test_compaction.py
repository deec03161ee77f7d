"""Long conversations."""

import json

from tests.support.model_server import call, fail, say
from tests.support.repos import commit
from tests.support.shop import FINISH, FIX, PLAN, TASK, TEST, cast, requests_of


def compact_at(tokens, turns=2):
    return f"agent: {{compaction: {{max_context_tokens: {tokens}, threshold_iterations: {turns}}}}}"


def noisy_turns(count):
    return [
        say(call("run_shell", command=f"seq {n}000 {n}700"), call("grep", pattern=f"x{n}"))
        for n in range(1, count + 1)
    ]


def assert_every_call_has_its_result(request):
    calls = [c["id"] for message in request["messages"] for c in message.get("tool_calls") or []]
    assert calls == [message["tool_call_id"] for message in request["messages"] if message["role"] == "tool"]


def test_a_fresh_conversation_keeps_the_ticket_rules_and_plan(pipeline, model, smith, shop_repo):
    smith.configure(compact_at(6000))
    commit(shop_repo, {"AGENTS.md": "Never use floats."})
    cast(model, say(PLAN, FIX), *noisy_turns(6), say(TEST, FINISH), summarizer=[say("I fixed cart.py.")] * 3)
    state = pipeline.run()
    assert state.status == "delivered"
    first, *later = requests_of(model, "developer")
    fresh = next(request for request in later if len(request["messages"]) == 2)
    assert (fresh["tools"], fresh["messages"][0]) == (first["tools"], first["messages"][0])
    for words in (TASK, "Never use floats.", "The first price counts", "I fixed cart.py."):
        assert words in json.dumps(fresh)
    for request in later:
        assert_every_call_has_its_result(request)
    assert len(state.ledger.lines) == len(model.requests)
    assert "summarizer" in {line.role for line in state.ledger.lines}


def test_a_failing_summariser_is_asked_once_and_trimming_takes_its_place(pipeline, model, smith):
    smith.configure(compact_at(6000, turns=50))
    cast(model, say(PLAN, FIX), *noisy_turns(7), say(TEST, FINISH), summarizer=[fail(400)] * 9)
    assert pipeline.run().status == "delivered"
    assert len(requests_of(model, "summarizer")) == 1


def test_a_long_winded_summary_cannot_undo_the_saving(pipeline, model, smith):
    smith.configure(compact_at(6000, turns=1))
    cast(model, say(PLAN, FIX), *noisy_turns(6), say(TEST, FINISH), summarizer=[say("word " * 20_000)] * 9)
    assert pipeline.run().status == "delivered"
    assert max(len(json.dumps(request)) for request in requests_of(model, "developer")) < 6000 * 4.5


def test_compaction_that_cannot_free_room_stops_before_it_is_paid_for(pipeline, model, smith):
    smith.configure(compact_at(500))
    cast(model, *noisy_turns(5))
    state = pipeline.run()
    assert state.status == "failed"
    assert "max_context_tokens" in state.summary().detail
    assert len(model.requests) == 1


def test_a_prompt_that_the_vendor_finds_too_long_is_compacted(pipeline, model):
    overflow = fail(400, "This model's maximum context length is exceeded", code="context_length_exceeded")
    cast(model, say(PLAN, FIX), *noisy_turns(4), overflow, say(TEST, FINISH), summarizer=[say("Notes.")])
    assert pipeline.run().status == "delivered"
    assert len(requests_of(model, "developer")[-1]["messages"]) == 2
