"""The prompt: editing, history, completion and the status line."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory, InMemoryHistory
from prompt_toolkit.input.typeahead import clear_typeahead
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.styles import Style

from ticketsmith.cli.repl.keyboard import CTRL_C, discard_typed

MOST_COMPLETIONS = 50
_STYLE = Style.from_dict(
    {
        "prompt": "ansicyan bold",
        "question": "ansiyellow bold",
        "bottom-toolbar": "noreverse ansibrightblack",
        "completion-menu": "bg:default default",
        "completion-menu.completion.current": "noreverse bg:ansicyan ansiblack",
        "completion-menu.meta.completion": "bg:default ansibrightblack",
        "completion-menu.meta.completion.current": "bg:default default",
        "scrollbar.background": "bg:default",
    }
)


class Suggestions(Completer):
    """Empty until the agent has loaded."""

    def __init__(self) -> None:
        self.commands: Mapping[str, str] = {}
        self.arguments: Callable[[str], Iterable[str]] = lambda command: ()
        self.files: Sequence[str] = ()

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        text = document.text_before_cursor
        if re.fullmatch(r"/\w*", text):
            for name, summary in self.commands.items():
                if name.startswith(text.lower()):
                    yield Completion(name, -len(text), display_meta=summary)
        elif typed := re.fullmatch(r"(/\w+) +(\S*)", text):
            words = (word for word in self.arguments(typed[1]) if word.startswith(typed[2]))
            yield from (Completion(word, -len(typed[2])) for word in words)
        if typed := re.search(r"(?<!\S)@(\S*)$", text[-300:]):
            for path in self._matching(typed[1].lower()):
                yield Completion(f'"{path}"' if " " in path else path, -len(typed[1]), display=path)

    def _matching(self, part: str) -> list[str]:
        found = [path for path in self.files if part in path.lower() and path.isprintable()]
        found.sort(key=lambda path: (not path.rpartition("/")[2].lower().startswith(part), len(path)))
        return found[:MOST_COMPLETIONS]


class _History(InMemoryHistory):
    """Is given its file once the settings have loaded, and never stores a secret."""

    file: FileHistory | None = None
    mask: Callable[[str], str] = str

    def take_in(self, earlier: Iterable[str]) -> None:
        self._storage, self._loaded = [*earlier, *self._storage], False

    def store_string(self, string: str) -> None:
        super().store_string(string)
        if self.file:
            with suppress(OSError):
                self.file.store_string(self.mask(string))


class Editor:
    def __init__(self) -> None:
        self.suggestions = Suggestions()
        self.status: Callable[[int], str] = lambda width: ""
        self._history = _History()
        self._on_shown: Callable[[], None] = lambda: None
        self._session: PromptSession[str] = PromptSession(
            [("class:prompt", "> ")],
            history=self._history,
            completer=self.suggestions,
            multiline=True,
            prompt_continuation="  ",
            key_bindings=_keys(),
            bottom_toolbar=lambda: self.status(self._session.output.get_size().columns),
            reserve_space_for_menu=6,
            style=_STYLE,
        )
        self._session.app.after_render += lambda _: self._on_shown()

    def remember_in(self, path: Path, mask: Callable[[str], str]) -> None:
        path.parent.mkdir(exist_ok=True)
        os.close(os.open(path, os.O_CREAT, 0o600))
        self._history.file, self._history.mask = FileHistory(path), mask
        self._history.take_in(reversed(list(self._history.file.load_history_strings())[:1000]))
        if self._session.app.is_running:
            self._session.default_buffer.reset(self._session.default_buffer.document)
        self._session.app.invalidate()

    async def message(self, on_shown: Callable[[], None]) -> str:
        self._on_shown = on_shown
        return await self._session.prompt_async(handle_sigint=False)

    async def choice(self, question: str) -> str:
        keys = KeyBindings()
        keys.add("c-c")(lambda event: event.app.exit(exception=EOFError))
        asking: PromptSession[str] = PromptSession(
            [("class:question", question)], style=_STYLE, key_bindings=keys
        )
        discard_typed()
        clear_typeahead(asking.input)
        return await asking.prompt_async(handle_sigint=False)


def _keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter")
    def send(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        chosen = buffer.complete_state and buffer.complete_state.current_completion
        if chosen and not buffer.text.startswith("/"):
            buffer.apply_completion(chosen)
            buffer.insert_text(" ")
        elif buffer.document.char_before_cursor == "\\":
            buffer.delete_before_cursor()
            buffer.insert_text("\n")
        else:
            buffer.validate_and_handle()

    @keys.add("escape", "enter")
    def break_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    @keys.add("c-c")
    def clear(event: KeyPressEvent) -> None:
        if event.current_buffer.text:
            event.current_buffer.reset()
        else:
            event.app.exit(result=CTRL_C)

    return keys
