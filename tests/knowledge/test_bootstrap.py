import pytest
import yaml

from tests.support.library import FILES
from tests.support.repos import git, make_repo, write_files
from ticketsmith.agent.specialists import read_specialists
from ticketsmith.errors import UsageError
from ticketsmith.knowledge.bootstrap import PATHS
from ticketsmith.knowledge.code_map import annotations_for, read_annotations
from ticketsmith.knowledge.guidance import read_guidance
from ticketsmith.knowledge.profile import kept_profile
from ticketsmith.store.database import Database
from ticketsmith.store.knowledge import KnowledgeStore

CONTEXT, CODE_MAP, PRINCIPLES, SKILL = PATHS


def guidance_of(files):
    async def read(path):
        return files.get(path)

    return read_guidance(read)


async def test_init_spares_people_s_files_and_only_their_words_reach_a_prompt(tmp_path, smith):
    ours = {".smith/skills/law.yaml": b"name: lawyer\n"}
    repo = make_repo(tmp_path / "lend", {**FILES, **ours, PRINCIPLES: "Never use floats.\r\n"})
    assert smith.json("init", "--repo", repo / "lend")["kept"] == [PRINCIPLES]
    files = {path: (repo / path).read_bytes() for path in PATHS}
    assert smith.json("init", "--repo", repo)["written"] == []
    assert files == {path: (repo / path).read_bytes() for path in PATHS}
    assert git(repo, "diff") == ""

    context, code_map = yaml.safe_load(files[CONTEXT]), yaml.safe_load(files[CODE_MAP])
    assert (context["meta"]["version"], context["meta"]["type"]) == ("1.10", "web service")
    assert code_map["dependency_graph"]["lend/web"] == ["lend/loans"]
    assert read_specialists({**ours, SKILL: files[SKILL]}) == read_specialists(ours)
    untouched = await guidance_of(files)
    assert (untouched.commands.test, untouched.commands.lint) == ("python -m pytest", "ruff check .")
    assert untouched.annotations == []
    assert "smith:" not in untouched.text

    files[CONTEXT] += b"owner: The night shift\n"
    files[SKILL] = files[SKILL].replace(b"dba:\n", b"dba:\n    extra_rules: Never drop a column\n")
    files[CODE_MAP] = files[CODE_MAP].replace(b"A book in a reader's hands.", b"Never deleted")
    files[CODE_MAP] += b"# Mail is going away\nfrozen: [lend/web]\n"
    edited = await guidance_of(files)
    assert all(words in edited.text for words in ("night shift", "dba: Never drop a column", "floats"))
    assert annotations_for(edited.annotations, []).splitlines()[1:] == [
        "Mail is going away",
        "Loan: Never deleted",
        "frozen: lend/web",
    ]


def test_of_a_large_map_written_elsewhere_only_the_likely_modules_are_sent():
    modules = [{"name": f"m{n}", "path": f"./src/m{n}/", "does": f"Job {n} " * 9} for n in range(300)]
    annotations = read_annotations(yaml.safe_dump({"modules": modules, "warning": "Mind the gap"}))
    lines = annotations_for(annotations, ["src/m1/a.py"]).splitlines()
    assert [line[:21] for line in lines[1:]] == ["warning: Mind the gap", "m1: Job 1 Job 1 Job 1"]


async def test_context_as_people_save_it_gives_its_commands_or_a_clear_error():
    typed = "\ufeff---\r\nCommands:\r\n\r\n  Test: make check  \r\n  lint:\r\n  deploy: ship\r\n"
    assert (await guidance_of({CONTEXT: typed.encode()})).commands.test == "make check"
    with pytest.raises(UsageError, match=r"context\.yaml line 1: .* UTF-8"):
        await guidance_of({CONTEXT: typed.encode("utf-16")})
    with pytest.raises(UsageError, match=r"code-map\.yaml line 2: indented with a tab"):
        await guidance_of({CODE_MAP: b"modules:\n\t- a\n"})


def test_what_a_first_run_detects_is_kept_until_a_manifest_changes(tmp_path):
    store = KnowledgeStore(Database("sqlite://"), "lend")
    write_files(tmp_path, FILES)
    profile, is_first = kept_profile(store, tmp_path, list(FILES))
    assert (profile.commands.lint, is_first) == ("ruff check .", True)
    assert kept_profile(store, tmp_path, list(FILES)) == (profile, False)
    write_files(tmp_path, {"pyproject.toml": "[tool.black]\n"})
    profile, is_first = kept_profile(store, tmp_path, list(FILES))
    assert (profile.commands.lint, profile.style_tools, is_first) == (None, ("black",), False)
