"""A tiny project with a bug, and the replies of a model that mends it."""

from tests.support.model_server import call, fail, say

FILES = {
    "cart.py": "def total(prices):\n    return sum(prices[1:])\n",
    "test_cart.py": (
        "import unittest\n\nfrom cart import total\n\n\nclass CartTest(unittest.TestCase):\n"
        "    def test_empty(self):\n        self.assertEqual(total([]), 0)\n"
    ),
}
TASK = "The cart total leaves out the first price"

PLAN = call("plan", summary="Sum every price", steps=["Drop the slice"], criteria=["The first price counts"])
FIX = call("edit_file", path="cart.py", old="prices[1:]", new="prices")
WRONG_FIX = call("edit_file", path="cart.py", old="prices[1:]", new="prices[2:]")
TEST = call(
    "edit_file",
    path="test_cart.py",
    old="    def test_empty(self):",
    new="    def test_first(self):\n        self.assertEqual(total([2, 3]), 5)\n\n    def test_empty(self):",
)
FINISH = call("finish", summary="The total now includes the first price.")
ALL_AT_ONCE = say(PLAN, FIX, TEST, FINISH)


def verdict(decision="approve", met=True, findings=(), evidence="cart.py sums all prices"):
    criteria = [{"number": 1, "met": met, "evidence": evidence}]
    return say(call("review", verdict=decision, criteria=criteria, findings=list(findings)))


def role_of(request):
    tools = {tool["function"]["name"] for tool in request.get("tools", [])}
    if "review" in tools:
        return "qa" if "run_shell" in tools else "reviewer"
    return "developer" if "finish" in tools else "scout" if "shortlist" in tools else "summarizer"


def cast(server, *developer, **others):
    """Each role takes its replies in turn. Reviewers with none left approve."""
    replies = {role: list(script) for role, script in {"developer": developer, **others}.items()}

    def respond(request):
        role = role_of(request)
        if replies.get(role):
            return replies[role].pop(0)
        return verdict() if role in ("reviewer", "qa") else fail(400, f"The {role}'s script ran out.")

    server.respond = respond


def requests_of(server, role):
    return [request for request in server.requests if role_of(request) == role]


def last_heard(server, role="developer"):
    return requests_of(server, role)[-1]["messages"][-1]["content"]
