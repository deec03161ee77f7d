import pytest
from hypothesis import given
from hypothesis import strategies as st

from ticketsmith.pipeline.triggers.commands import Command, read_command


@pytest.mark.parametrize(
    ("comment", "expected"),
    [
        ("/smith", Command(None)),
        (" /Smith\r\n", Command(None)),
        ("Thanks.\r\n/smith use cents\r\nand round up", Command(None, "use cents\nand round up")),
        ("/smith: go", Command(None, "go")),
        ("/smith answer cents", Command(None, "cents")),
        ("/SMITH Approve!", Command("approve")),
        ("> The plan\n\n`/smith approve`", Command("approve")),
        ("/smith approve\nLooks right.", Command("approve")),
        ("/smith approve, but keep the name", Command(None, "approve, but keep the name")),
        ("/smith cancel", Command("cancel")),
        ("/smith cancel button is grey", Command(None, "cancel button is grey")),
        ("/smith reject: too risky", Command("reject", "too risky")),
        ("/smith rejects nulls", Command(None, "rejects nulls")),
        ("```\nlog\n```\n/smith see the log", Command(None, "see the log")),
        ("> /smith approve", None),
        ("```\n/smith\n```", None),
        ("    /smith", None),
        ("Try /smith on this", None),
        ("`/smith` starts a run", None),
        ("/smithy", None),
        ("/smith/config.yml is missing", None),
    ],
)
def test_only_a_line_that_starts_with_the_word_is_a_command(comment, expected):
    assert read_command(comment) == expected


@given(
    st.lists(st.sampled_from(["/smith", "approve", "cancel", " ", "\n", "\r\n", "`", "```", "x"])).map(
        "".join
    )
)
def test_quoting_any_comment_gives_no_command(comment):
    assert read_command("".join(f"> {line}\n" for line in comment.splitlines())) is None
