from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from ticketsmith.agent.editing.document import Document, Replacement
from ticketsmith.agent.editing.matching import exact_replacements, loose_replacement
from ticketsmith.agent.tools.base import ToolError

PIECES = [
    b"a",
    b"b",
    b" ",
    b"\t",
    b"\n",
    b"\r\n",
    b"\r",
    b"\xe9",
    b"\x93",
    b"\xc3",
    "é漢\ufffd\u2028".encode(),
]
noise = st.lists(st.sampled_from(PIECES), max_size=30).map(b"".join)
bom = st.sampled_from([b"", b"\xef\xbb\xbf"])
words = st.text("ab \t\n", max_size=20)


@given(bom, noise, noise, words)
def test_exact_edit_keeps_every_byte_around_it(mark, before, after, new):
    document = Document(mark + before + b"<old>" + after, "file")
    data = document.changed(exact_replacements(document, "<old>", f"<{new}>", everywhere=False))
    assert data in [mark + before + f"<{new}>".replace("\n", end).encode() + after for end in ("\n", "\r\n")]


@given(bom, noise, noise)
def test_lines_quoted_around_the_change_keep_their_bytes(mark, before, after):
    document = Document(mark + before + b"<old>" + after, "file")
    whole = Replacement(0, len(document.text), document.text.replace("<old>", "<new>"))
    assert document.changed([whole]) == mark + before + b"<new>" + after


@given(noise, noise, st.sampled_from([b"\n", b"\r\n"]))
def test_loose_edit_keeps_every_byte_around_it(before, after, end):
    document = Document(before + b"\n\tone  = 1 " + end + b"\t\ttwo" + end + after, "file")
    change = loose_replacement(document, "one = 1\n    two\n", "one = 1\n    three\n")
    assert document.changed([change]) == document.data.replace(b"two", b"three")


@given(
    st.lists(st.integers(-3, 1), min_size=2, max_size=12), st.permutations(["\t", "  ", "    "]), st.data()
)
def test_block_sent_in_another_indentation_lands_in_the_files_own(moves, units, data):
    depths = [0, 1]
    for move in moves:
        depths.append(max(0, depths[-1] + move))
    rows = [(depth, f"line{number};") for number, depth in enumerate(depths)]
    at = data.draw(st.integers(1, len(rows)))
    changed = [*rows[:at], (rows[at - 1][0] + 1, "added;"), *rows[at:]]

    def drawn(rows, unit, margin):
        return "".join(f"{unit * (depth + margin)}{text}\n" for depth, text in rows)

    document = Document(drawn(rows, units[0], 1).encode(), "file")
    change = loose_replacement(document, drawn(rows, units[1], 0), drawn(changed, units[1], 0))
    assert document.changed([change]).decode() == drawn(changed, units[0], 1)


@given(noise, words, words)
def test_any_edit_succeeds_or_gives_a_reason_that_can_be_sent(data, old, new):
    document = Document(data, "file")
    try:
        result = Document(document.changed([loose_replacement(document, old, new)]), "file").text
    except ToolError as error:
        result = str(error)
    assert result.encode().decode() == result


@given(words, words, words)
def test_loose_edit_changes_no_words_but_those_asked_for(before, old, new):
    document = Document(f"{before}!\n{old}\n!".encode(), "file")
    with suppress(ToolError):
        data = document.changed([loose_replacement(document, f"{old} ", new)])
        assert data.decode().split() == f"{before}! {new} !".split()
