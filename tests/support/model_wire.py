"""A scripted reply as each vendor would stream it. Every function gives a list of server-sent events."""

import json

SIGNATURE = "c2lnbmVkLXRoaW5raW5n"


def halves(text):
    return [part for part in (text[: len(text) // 2], text[len(text) // 2 :]) if part]


def chat(reply, model, usage, number):
    def chunk(delta, finish=None):
        return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

    head = {"id": f"chat-{number}", "object": "chat.completion.chunk", "created": 1, "model": model}
    events = [chunk({"role": "assistant"})]
    if reply.thinking is not None:
        events.append(chunk({"reasoning_content": reply.thinking}))
    events += [chunk({"content": part}) for part in halves(reply.text)]
    for index, call in enumerate(reply.calls):
        start = {"index": index, "id": f"call_{number}_{index}", "type": "function"}
        events.append(chunk({"tool_calls": [start | {"function": {"name": call.name, "arguments": ""}}]}))
        for part in halves(call.arguments):
            events.append(chunk({"tool_calls": [{"index": index, "function": {"arguments": part}}]}))
    complete = "tool_calls" if reply.calls else "stop"
    events.append(chunk({}, {"cut_off": "length", "refused": "content_filter"}.get(reply.ending, complete)))
    if usage:
        details = {"cached_tokens": usage.cache_read, "cache_write_tokens": usage.cache_write}
        counts = {"prompt_tokens": usage.total - usage.output, "completion_tokens": usage.output}
        counts |= {"total_tokens": usage.total, "prompt_tokens_details": details}
        events.append(head | {"choices": [], "usage": counts})
    return [*events, "[DONE]"]


def messages(reply, model, usage, number):
    blocks = []
    if reply.thinking is not None:
        thought = {"type": "thinking_delta", "thinking": reply.thinking}
        signature = {"type": "signature_delta", "signature": SIGNATURE}
        blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, [thought, signature]))
    if reply.text:
        deltas = [{"type": "text_delta", "text": part} for part in halves(reply.text)]
        blocks.append(({"type": "text", "text": ""}, deltas))
    for index, call in enumerate(reply.calls):
        deltas = [{"type": "input_json_delta", "partial_json": part} for part in halves(call.arguments)]
        block = {"type": "tool_use", "id": f"toolu_{number}_{index}", "name": call.name, "input": {}}
        blocks.append((block, deltas))
    counts = {"input_tokens": usage.input, "output_tokens": 1, "cache_read_input_tokens": usage.cache_read}
    counts["cache_creation_input_tokens"] = usage.cache_write
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": model, "content": []}
    events = [{"type": "message_start", "message": message | {"usage": counts}}]
    for index, (block, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    complete = "tool_use" if reply.calls else "end_turn"
    stop = {
        "stop_reason": {"cut_off": "max_tokens", "refused": "refusal"}.get(
            reply.ending, reply.stop or complete
        )
    }
    events.append({"type": "message_delta", "delta": stop, "usage": {"output_tokens": usage.output}})
    return [*events, {"type": "message_stop"}]


def responses(reply, model, usage, number):
    items = []
    if reply.thinking is not None:
        item = {"type": "reasoning", "id": f"rs_{number}", "summary": []}
        items.append((item, [], item | {"encrypted_content": SIGNATURE}))
    if reply.text:
        item = {"type": "message", "id": f"msg_{number}", "role": "assistant", "status": "completed"}
        kind = {"type": "response.output_text.delta", "content_index": 0, "logprobs": []}
        deltas = [kind | {"delta": part} for part in halves(reply.text)]
        deltas.append(kind | {"type": "response.output_text.done", "text": reply.text})
        content = [{"type": "output_text", "text": reply.text, "annotations": []}]
        items.append((item | {"content": []}, deltas, item | {"content": content}))
    for index, call in enumerate(reply.calls):
        item = {"type": "function_call", "id": f"fc_{number}_{index}", "call_id": f"call_{number}_{index}"}
        item |= {"name": call.name, "arguments": ""}
        deltas = [
            {"type": "response.function_call_arguments.delta", "delta": p} for p in halves(call.arguments)
        ]
        items.append((item, deltas, item | {"arguments": call.arguments}))
    head = {"id": f"resp_{number}", "object": "response", "created_at": 1, "model": model, "output": []}
    events = [{"type": "response.created", "response": head | {"status": "in_progress"}}]
    for index, (added, deltas, done) in enumerate(items):
        events.append({"type": "response.output_item.added", "output_index": index, "item": added})
        events += [delta | {"output_index": index, "item_id": added["id"]} for delta in deltas]
        events.append({"type": "response.output_item.done", "output_index": index, "item": done})
    counts = {"input_tokens": usage.total - usage.output, "output_tokens": usage.output}
    counts |= {"total_tokens": usage.total, "output_tokens_details": {"reasoning_tokens": 0}}
    counts["input_tokens_details"] = {
        "cached_tokens": usage.cache_read,
        "cache_write_tokens": usage.cache_write,
    }
    reason = {"cut_off": "max_output_tokens", "refused": "content_filter"}.get(reply.ending)
    status = "incomplete" if reason else "completed"
    last = head | {"status": status, "usage": counts, "output": [done for _, _, done in items]}
    last["incomplete_details"] = reason and {"reason": reason}
    events.append({"type": f"response.{status}", "response": last})
    return [event | {"sequence_number": index} for index, event in enumerate(events)]


def gemini(reply, model, usage, number):
    def chunk(parts, **candidate):
        content = {"content": {"role": "model", "parts": parts}, "index": 0}
        return {"candidates": [content | candidate], "modelVersion": model, "responseId": f"gem-{number}"}

    parts = [{"text": part} for part in halves(reply.text)]
    calls = [{"functionCall": {"name": c.name, "args": json.loads(c.arguments)}} for c in reply.calls]
    if reply.thinking is not None:
        (calls or parts)[0]["thoughtSignature"] = SIGNATURE
    finish = {"cut_off": "MAX_TOKENS", "refused": "SAFETY"}.get(reply.ending, reply.stop or "STOP")
    thoughts = usage.output // 2
    counts = {"promptTokenCount": usage.total - usage.output, "cachedContentTokenCount": usage.cache_read}
    counts |= {"candidatesTokenCount": usage.output - thoughts, "thoughtsTokenCount": thoughts}
    last = chunk([{"text": ""}], finishReason=finish) | {"usageMetadata": counts}
    return [*(chunk([part]) for part in parts + calls), last]


def encode(event):
    if isinstance(event, str):
        return f"{event}\n\n".encode() if event.startswith(":") else f"data: {event}\n\n".encode()
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()
