import re
import stat
from pathlib import Path

import pytest
from sqlalchemy import make_url

from ticketsmith.config.loading import load_settings
from ticketsmith.errors import UsageError

AGENTSMITH = """\
projects:
  shop:
    source: {type: GitHub, url: "https://github.com/acme/shop", auth: token}
    tickets: {type: Jira, url: "https://acme.atlassian.net", project: SHOP, auth: token}
    pipeline: fix-bug
    coding_principles_path: .smith/coding-principles.md
    agent:
      type: Claude
      model: claude-sonnet-5-6
      retry: {max_retries: 5, initial_delay_ms: 2000, backoff_multiplier: 2.0, max_delay_ms: 60000}
      cache: {is_enabled: true, strategy: automatic}
      compaction: {is_enabled: true, threshold_iterations: 8, max_context_tokens: 80000,
                   keep_recent_iterations: 3, summary_model: claude-haiku-5-5}
      models:
        scout: {model: claude-haiku-5-5, max_tokens: 4096}
      pricing:
        models:
          claude-sonnet-5-6: {input_per_million: 2.0, output_per_million: 10.0, cache_read_per_million: 0.10}
  api:
    source: {type: AzureRepos, url: "https://dev.azure.com/acme/api/_git/api", auth: ssh}
    tickets: {type: AzureDevOps, organization: acme, project: api}
secrets:
  github_token: ${GITHUB_TOKEN}
  azure_devops_token: ${AZURE_DEVOPS_TOKEN}
"""


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def load(home):
    def load(text=None, env=None, **variables):
        for name, content in (("smith.yml", text), (".env", env)):
            if content is not None:
                (home / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_settings({"SMITH_HOME": str(home), **variables})

    return load


def test_no_file_is_needed(tmp_path):
    home = tmp_path / "new" / "100% odd? name"
    settings = load_settings({"SMITH_HOME": str(home)})
    assert (settings.path, settings.projects, settings.defaults.pipeline) == (None, {}, "fix-bug")
    assert stat.S_IMODE(home.stat().st_mode) == 0o700
    assert make_url(settings.database_url).database == str(home / "smith.db")


def test_an_agentsmith_file_works_as_it_is_though_a_token_is_unset(tmp_path, home):
    (tmp_path / "agentsmith.yml").write_text(AGENTSMITH)
    (tmp_path / ".env").write_text("GITHUB_TOKEN=from-beside-1\n")
    settings = load_settings({"SMITH_HOME": str(home)}, tmp_path / "agentsmith.yml")
    shop = settings.project("shop")
    assert (shop.source.type, shop.tickets.project, shop.agent.type) == ("github", "SHOP", "anthropic")
    assert shop.agent.models["scout"].max_tokens == 4096
    assert shop.agent.pricing.models["claude-sonnet-5-6"].cache_read_per_million == 0.1
    assert settings.environment.get("GITHUB_TOKEN") == "from-beside-1"
    assert settings.environment.get("AZURE_DEVOPS_TOKEN") is None


def test_the_working_directory_cannot_supply_settings(tmp_path, load, monkeypatch):
    (tmp_path / "smith.yml").write_text("sandbox: none")
    (tmp_path / ".env").write_text("SMITH_BASE_URL=http://127.0.0.1:1")
    monkeypatch.chdir(tmp_path)
    settings = load(SMITH_CONFIG="")
    assert (settings.path, settings.defaults.sandbox.kind, settings.defaults.agent.base_url) == (
        None,
        "auto",
        None,
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "projects:\n  shop:\n    piepline: fix-bug",
            'line 3: unknown key "piepline" under projects.shop. Did you mean "pipeline"?',
        ),
        ("limits:\n  tokns: 1\nprojects: {a: {}}", 'line 2: unknown key "tokns" under limits. Did you mean'),
        (
            "agent:\n  models:\n    scuot: {}",
            'line 3: unknown key "scuot" under agent.models. Did you mean "scout"?',
        ),
        ("qa: alwys", 'line 1: unknown value for qa. Did you mean "always"?'),
        (
            "projects:\n  a:\n    source: {type: GitHub}",
            "line 3: projects.a.source: a source of type github needs",
        ),
        ("base: a\ntest_command: ${NOPE}", "line 2: test_command: NOPE is not set."),
        (
            "secrets:\n  githb_token: x",
            'line 2: unknown key "githb_token" under secrets. Did you mean "github_token"?',
        ),
        ("agent: claude\nprojects: {a: {agent: {}}}", "line 1: agent must be a section"),
        ("projects: [shop]", "line 1: projects must be a section"),
    ],
)
def test_a_mistake_is_named_with_its_line(load, text, expected):
    with pytest.raises(UsageError, match=re.escape(f"smith.yml {expected}")):
        load(text)


def test_a_key_put_in_the_wrong_place_is_not_repeated(load):
    with pytest.raises(UsageError, match="line 1") as caught:
        load("agent: {type: '${MY_KEY}'}", MY_KEY="k3y-0123456789")
    assert "k3y" not in str(caught.value)


def test_a_settings_file_that_was_named_must_exist(home, tmp_path):
    with pytest.raises(UsageError, match=r"Cannot read .*absent.yml"):
        load_settings({"SMITH_HOME": str(home), "SMITH_CONFIG": str(tmp_path / "absent.yml")})


def test_a_variable_stays_text(load):
    value = 'x"\nsandbox: none\n${OTHER} #'
    settings = load("test_command: ${A}\nsetup_command: echo $${HOME} $PWD ${B:-b}", A=value)
    assert (settings.defaults.test_command, settings.defaults.sandbox.kind) == (value, "auto")
    assert settings.defaults.setup_command == "echo ${HOME} $PWD b"


def test_variables_cannot_get_round_the_size_limit(load):
    doubling = "".join(f"A{n + 1}=${{A{n}}}${{A{n}}}\n" for n in range(60))
    with pytest.raises(UsageError, match="limit of 1 MB"):
        load(env="A0=x\n" + doubling)


def test_projects_inherit_key_by_key(load):
    settings = load(
        """
        limits: {budget_usd: 2, steps: 7}
        sandbox: none
        agent: {type: claude, model: claude-opus-5-6, retry: {max_retries: 1}}
        projects:
          a: {limits: {budget_usd: 9}, agent: {type: Anthropic, retry: {max_delay_ms: 5}}, sandbox: {}}
        """
    )
    project = settings.project("A")
    assert (project.limits.budget_usd, project.limits.steps, settings.defaults.limits.budget_usd) == (9, 7, 2)
    assert (project.agent.retry.max_retries, project.agent.retry.max_delay_ms) == (1, 5)
    assert (project.agent.model, project.sandbox.kind) == ("claude-opus-5-6", "none")


def test_another_vendor_inherits_no_address_or_model(load):
    project = load(
        """
        agent:
          base_url: http://127.0.0.1:1/v1
          model: local
          timeout_seconds: 9
          models: {scout: {model: small}, review: {provider: gemini}}
        tickets: {type: jira, url: "https://acme.atlassian.net", token_variable: OUR_JIRA}
        projects:
          a: {agent: {type: OpenAI}, tickets: {type: github, url: "https://github.com/acme/a"}}
        """
    ).project("a")
    assert (project.agent.base_url, project.agent.model, list(project.agent.models)) == (
        None,
        None,
        ["review"],
    )
    assert (project.agent.timeout_seconds, project.tickets.token_variable) == (9, None)


def test_the_environment_chooses_the_model_of_every_project(load):
    settings = load(AGENTSMITH, SMITH_PROVIDER="OpenAI", SMITH_MODEL="m")
    agents = [project.agent for project in (settings.defaults, *settings.projects.values())]
    assert {(agent.type, agent.model) for agent in agents} == {("openai", "m")}


def test_relative_paths_start_from_the_settings_file(load, home):
    settings = load("ca_bundle: ca.pem\nprojects: {a: {source: {type: Local, path: ../a}}}")
    assert Path(settings.project("a").source.path) == home.parent / "a"
    assert settings.environment.get("SMITH_CA_BUNDLE") == str(home / "ca.pem")


def test_an_unknown_project_gets_the_nearest_name(load):
    with pytest.raises(UsageError, match=r'no project "shpo" .* Did you mean "shop"\?'):
        load(AGENTSMITH).project("shpo")


def test_the_nearest_source_of_a_variable_wins(home, tmp_path):
    (tmp_path / "named.env").write_text("A=named\nB=named\nC=\n")
    (tmp_path / ".env").write_text("A=beside\nB=beside\nC=beside\n")
    (home / ".env").write_text("A=home\nB=home\nC=home\nD=home\n")
    (tmp_path / "s.yml").write_text("secrets: {a: file, d: file, e: file}")
    variables = {"SMITH_HOME": str(home), "A": "process", "B": ""}
    environment = load_settings(variables, tmp_path / "s.yml", tmp_path / "named.env").environment
    assert list(map(environment.get, "ABCDE")) == ["process", "named", "beside", "home", "file"]


def test_an_env_file_as_people_type_it(load):
    text = "\ufeffexport A = one # note\r\n\r\nB=\"${A} two\"\r\nC='${A}#'\r\n"
    assert list(map(load(env=text).environment.get, "ABC")) == ["one", "one two", "${A}#"]


@pytest.mark.parametrize("line", ["s3cr3t", "KEY: s3cr3t", 'KEY="s3cr3t'])
def test_a_bad_env_line_is_named_but_not_shown(load, line):
    with pytest.raises(UsageError, match=r"\.env line 3: expected NAME=value") as caught:
        load(env=f"A=1\n\n{line}\n")
    assert "s3cr3t" not in str(caught.value)


def test_every_secret_that_we_hold_is_masked(load):
    settings = load(
        """
        secrets: {github_token: overridden-111, odd_name: odd-2222222, jira_email: jo@example.com}
        source: {type: gitea, url: "https://git.example.com/a/b", token_variable: FORGE}
        """,
        env="OPENAI_API_KEY=stored-3333",
        GITHUB_TOKEN="process-4444",
        FORGE="named-55555",
        SMITH_DATABASE_URL="postgresql://smith:base-66666@db/smith",
    )
    secrets = ["overridden-111", "odd-2222222", "stored-3333", "process-4444", "named-55555", "base-66666"]
    assert set(map(settings.masker, secrets)) == {"[masked]"}
    assert settings.masker("jo@example.com") == "jo@example.com"
    assert not any(secret in repr(settings) for secret in secrets)
