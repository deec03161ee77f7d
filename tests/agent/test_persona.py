import pytest

from ticketsmith.agent.persona import load_persona, parse_persona, persona_files
from ticketsmith.errors import UsageError

PERSONA = (
    "---\nname: Émile\naliases: em, e\ntools: [read_file, Grep, run_shell]\ndeny: run_shell\n---\nBe brief.\n"
)


@pytest.mark.parametrize("text", [PERSONA, "\ufeff" + PERSONA.replace("\n", "\r\n"), f"\n\n{PERSONA}\n\n"])
def test_a_persona_reads_the_same_however_it_was_saved(text):
    persona = parse_persona("Terse.md", text.encode())
    assert (persona.id, persona.header.name, persona.header.aliases) == ("terse", "Émile", ("em", "e"))
    assert persona.prompt == "Be brief."
    assert [tool.name for tool in persona.toolbox().specs] == ["read_file", "grep"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("---\nname: A\ntools: read_fle\n---\nHi", r'line 3: .*unknown tool "read_fle".*"read_file"'),
        ("---\nname: A\nHi", "no closing ---"),
        ("---\nname: A\n---\n", "no prompt"),
    ],
)
def test_a_faulty_persona_is_refused_with_its_cause(text, complaint):
    with pytest.raises(UsageError, match=complaint):
        parse_persona("a.md", text.encode())


def test_the_operator_may_replace_a_built_in_persona(tmp_path):
    assert all(load_persona(name, tmp_path).toolbox().specs for name in persona_files(tmp_path))
    (tmp_path / "personas").mkdir()
    (tmp_path / "personas/reviewer.md").write_text("Be harsh.")
    assert load_persona("reviewer", tmp_path).prompt == "Be harsh."
