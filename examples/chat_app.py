"""A small chat app with a tool of its own. Run it with a model key set: python examples/chat_app.py"""

from ticketsmith import Agent, Request, SmithError, tool

shopping: list[str] = []


def add_item(item: str) -> list[str]:
    """Put an item on the shopping list, and return the list."""
    shopping.append(item)
    return shopping


@tool(risk="destructive")
def empty_list() -> str:
    """Throw the whole shopping list away."""
    shopping.clear()
    return "The list is empty."


def approve(request: Request) -> bool:
    return input(f"Allow {request.tool}? [y/N] ").strip().lower() == "y"


def main() -> None:
    agent = Agent(
        prompt="You keep the user's shopping list. Be brief.",
        tools=[add_item, empty_list],
        builtin_tools=False,
        sub_agents=False,
        memory=False,
        project_scan=False,
        approve=approve,
        on_text=lambda piece: print(piece, end="", flush=True),
    )
    print("Say what you need. An empty line leaves.")
    while message := input("\nyou> ").strip():
        try:
            agent.ask_sync(message)
        except SmithError as error:
            print(error)


if __name__ == "__main__":
    main()
