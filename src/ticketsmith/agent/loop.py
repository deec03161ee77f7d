"""The one loop: ask the model, run its calls, and repeat until it hands something back."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from ticketsmith.agent.compaction import Compactor
from ticketsmith.agent.conversation import Conversation
from ticketsmith.agent.protocols import Journal, Stuck
from ticketsmith.agent.tools.base import Call, Tool, ToolError
from ticketsmith.agent.tools.registry import Toolbox
from ticketsmith.agent.tools.report import Report
from ticketsmith.agent.tools.workbench import Workbench
from ticketsmith.events import Charged, ConversationStarted, MessageAdded
from ticketsmith.masking import Masker
from ticketsmith.models.model import Model, PromptTooLong
from ticketsmith.records.charges import Charge
from ticketsmith.records.messages import Reply, ToolCall, ToolResult, UserMessage
from ticketsmith.tracing import span

STALE_TURNS_TO_WARN = 2
STALE_TURNS_TO_STOP = 4
REPEATING = "You are repeating calls and getting the same results. Try another way, or stop and say why."

ToolRunner = Callable[[str, Tool, Workbench], Awaitable[str]]
"""Runs a role's call. It may ask someone first, or refuse with a `ToolError`."""


async def run_at_once(role: str, tool: Tool, bench: Workbench) -> str:
    return await tool.run(bench)


@dataclass
class Loop:
    """An `Agent` that runs on a model's API. Its state is all in the journal, so any process can go on."""

    role: str
    system: str
    tools: Toolbox
    model: Model
    bench: Workbench
    journal: Journal
    mask: Masker
    compactor: Compactor
    max_turns: int | None = None
    on_text: Callable[[str], None] | None = None
    run_tool: ToolRunner = run_at_once

    @property
    def conversation(self) -> Conversation:
        return self.journal.conversations[self.role]

    async def work(self, message: str | None = None) -> Call | str:
        if message is not None:
            self._hear(message)
        while True:
            while self.conversation.unanswered:
                if handed_back := await self._answer(self.conversation.unanswered[0]):
                    return handed_back
            if isinstance(last := self.conversation.messages[-1], Reply):
                return last.text
            self._check_progress()
            await self._ask_model()

    def _hear(self, message: str) -> None:
        said = MessageAdded(role=self.role, message=UserMessage(text=self.mask(message)))
        if self.role not in self.journal.conversations:
            start = ConversationStarted(role=self.role, system=self.mask(self.system), tools=self.tools.specs)
            self.journal.record(start, said)
        elif (waiting := self.conversation.unanswered) and self.tools.hands_back(waiting[0].name):
            self.journal.record(self._result(waiting[0], message))
        else:
            dropped = [self._result(call, "Interrupted.", is_error=True) for call in waiting]
            self.journal.record(*dropped, said)

    async def _answer(self, call: ToolCall) -> Call | None:
        """Run the call and record its result, unless it is one to hand back."""
        try:
            request = self._accept(call)
        except ToolError as error:
            self.journal.record(self._result(call, str(error), is_error=True))
            return None
        if not isinstance(request, Tool):
            return request
        try:
            text, is_error = await self._run(request), False
        except ToolError as error:
            text, is_error = str(error), True
        result = self._result(call, text, is_error=is_error, headline=request.headline())
        await self.journal.record_with_changes(result, request.touches())
        return None

    async def _run(self, tool: Tool) -> str:
        name = tool.tool_name()
        with span(f"execute_tool {name}", {"gen_ai.tool.name": name, "smith.role": self.role}) as traced:
            traced.quote("gen_ai.tool.call.arguments", lambda: tool.model_dump_json(by_alias=True))
            text = await self.run_tool(self.role, tool, self.bench)
            traced.quote("gen_ai.tool.call.result", lambda: text)
        return text

    def _accept(self, call: ToolCall) -> Call:
        if self.conversation.last_reply.ending != "complete":
            raise ToolError("Not run, because your reply was cut off. Send less at a time.")
        request = self.tools.parse(call)
        if isinstance(request, Report) and self.conversation.call_failed:
            raise ToolError("Not accepted, because an earlier call in this reply failed.")
        if isinstance(request, Report) and len(self.conversation.unanswered) > 1:
            raise ToolError("Not accepted, because it must be the last call in its reply.")
        return request

    def _check_progress(self) -> None:
        stale = self.conversation.repetition.stale_turns
        if self.conversation.last_reply.ending == "refused":
            raise Stuck(f"{self.model.name} refused to go on.")
        if stale >= STALE_TURNS_TO_STOP:
            raise Stuck(f"The {self.role} kept repeating the same calls and was stopped.")
        if self.max_turns and self.conversation.turns >= self.max_turns:
            raise Stuck(f"The {self.role} was stopped after {self.max_turns} turns.")
        if stale == STALE_TURNS_TO_WARN and isinstance(self.conversation.messages[-1], ToolResult):
            self._hear(REPEATING)

    async def _ask_model(self) -> None:
        if self.compactor.is_due(self.conversation, self.model):
            await self.compactor.compact(self.role, self.model)
        self.journal.check_budget()
        try:
            answer = await self.model.answer(
                self.conversation.prompt, on_failure=self._failed, on_text=self.on_text
            )
        except PromptTooLong:
            if not self.conversation.turns:
                raise
            await self.compactor.compact(self.role, self.model, overflowed=True)
            return
        reply = MessageAdded(role=self.role, message=self._without_our_secrets(answer.reply))
        self.journal.record(reply, Charged(role=self.role, charge=answer.charge))

    def _failed(self, charge: Charge) -> None:
        self.journal.record(Charged(role=self.role, charge=charge))
        self.journal.check_budget()

    def _without_our_secrets(self, reply: Reply) -> Reply:
        """A reply is otherwise kept to the byte: a token that the model made up may belong in a test."""
        if not self.mask.knows(written := reply.model_dump_json(exclude={"native"})):
            return reply
        return Reply.model_validate_json(self.mask(written))

    def _result(
        self, call: ToolCall, text: str, *, is_error: bool = False, headline: str = ""
    ) -> MessageAdded:
        result = ToolResult(call_id=call.id, name=call.name, text=self.mask(text), is_error=is_error)
        return MessageAdded(role=self.role, message=result, headline=self.mask(headline or call.name))
