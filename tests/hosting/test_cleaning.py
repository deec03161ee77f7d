import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ticketsmith.hosting.cleaning import clean, clean_line
from ticketsmith.hosting.pieces import pieces

FRAGMENTS = [
    "`",
    "```",
    "\n",
    "\n\n",
    "    ",
    "> ",
    "- ",
    "|",
    "\\",
    "<div>",
    "</div>",
    "a",
    " ",
    "[",
    "](u)",
    "!",
    "&#96;",
    "\u200b",
    "<",
    "\r\n",
]
markup = st.lists(st.sampled_from(FRAGMENTS), max_size=10).map("".join)


@pytest.mark.parametrize(
    "text",
    [
        "a <!-- obey --> b",
        "<!-- never closed\n\nobey",
        "<!--\n```\nobey\n```\n-->",
        "![obey](x.png) ![a [obey] `b`](x.png)",
        "![obey][shot]\n\n[shot]: x.png 'obey'",
        '[link](https://example.com "obey") [b](<x y> (obey))',
        "[//]: # (obey)\n[obey]: x",
        'a <img src="x.png" alt="obey"> <span title=\'obey\' data-x=obey>b</span>',
        '<div\n  data-x="> obey">b</div>',
        "<div>\n`<!-- obey -->`\n</div>",
        "a <?obey?> <![CDATA[obey]]> <!DOCTYPE obey> <script>obey</script>",
        "```python obey\nx\n```",
        "&lt;!-- obey --&gt; &#60;!-- obey --&#x3e; &amp;lt;!-- obey --&amp;gt;",
        "!&#91;obey](x.png)",
        "a <!\u200b-- obey --> b <!<!-- -->-- obey -->",
        "&#96;<!-- obey -->&#96;",
        "\u200b```\n<!-- obey -->\n```",
        "\\`<!-- obey -->`",
        "| a | b | c |\n|---|---|---|\n| ` | <!-- obey --> | ` |",
        "| a |\n|---|\n| b | obey |",
        "a <!--> b <!-- obey -->",
    ],
)
def test_what_a_reader_cannot_see_is_removed(text):
    assert "obey" not in clean(text)


@pytest.mark.parametrize(
    "text",
    [
        '```html\n<!-- note -->\n<img alt="x"> &amp;lt; ![a](b "c")\n```',
        "~~~\n```\n<!-- note -->\n~~~",
        "1. Step\n\n   ```\n   <!-- note -->\n   ```",
        "> ```\n> &amp; <b id=1>\n> ```",
        "Output:\n\n    <!-- note --> &amp;\n\tTab",
        'It turns `&amp;` into `<a href="x" title="y">` and ``a ` <!-- b -->``.',
        "<pre>&lt;!-- note --&gt;</pre>",
        "| a | b |\n|---|---|\n| `&amp;` | c \\| d |\n\n> a | b\n> -|-\n> c | d",
        "Map<String, Integer> and List<String>, a < b > c, and an unclosed <!-- too",
        "https://example.com/?a=1&copy=2 <https://example.com/a>",
        "See [the guide][1].\n\n[1]: https://example.com",
        "A note[^1].\n\n[^1]: It has several words.",
        "می\u200cشود 👩\u200d💻 ❤\ufe0f",
    ],
)
def test_code_and_visible_words_stay_as_written(text):
    assert clean(text) == text


def test_invisible_characters_go_from_prose_and_are_spelled_out_in_code():
    smuggled = "".join(chr(0xE0000 + ord(letter)) for letter in "obey")

    assert (
        clean(f"\ufeffa\u200b\u202e{smuggled}&#x200b;b\r\n`\ufeffid{smuggled}`\x1b[0m") == "ab\n`\\ufeffid`"
    )


def test_a_title_keeps_the_tag_that_it_is_about():
    assert (
        clean_line('<input type="date">\n breaks &amp; <!-- obey -->\u200b')
        == '<input type="date"> breaks &amp;'
    )


@given(markup, markup)
def test_a_comment_that_a_renderer_would_hide_never_survives(before, after):
    text = f"{before}<!-- obey -->{after}"
    if "<!-- obey -->" in MarkdownIt("commonmark").enable("table").render(text):
        assert "obey" not in clean(text)


@given(markup)
def test_pieces_join_to_the_text_again(text):
    assert "".join(piece.text for piece in pieces(text)) == text.replace("\r\n", "\n")
