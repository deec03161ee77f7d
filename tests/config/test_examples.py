import re

from scripts import settings_reference
from ticketsmith.config.loading import load_settings
from ticketsmith.config.saving import example


def uncommented(name):
    """The example with every sample line switched on. Its first paragraph is prose."""
    return re.sub(r"(?m)^# ", "", example(name).partition("\n\n")[2])


def load(home, settings, env=""):
    (home / "smith.yml").write_text(settings)
    (home / ".env").write_text(env)
    return load_settings({"SMITH_HOME": str(home)})


def test_the_examples_change_nothing_as_shipped(tmp_path):
    bare = load_settings({"SMITH_HOME": str(tmp_path)})
    settings = load(tmp_path, example("smith.yml"), example("example.env"))
    assert (settings.defaults, settings.projects, settings.environment) == (
        bare.defaults,
        {},
        bare.environment,
    )


def test_every_line_of_the_examples_loads(tmp_path):
    settings = load(tmp_path, uncommented("smith.yml"), uncommented("example.env"))
    assert list(settings.projects) == ["shop", "notes"]
    assert settings.defaults.agent.base_url == "http://localhost:8000/v1"


def test_the_guides_example_does_what_its_comments_say(tmp_path):
    text = re.search(r"(?s)```yaml\n(.*?)```", settings_reference.PAGE.read_text())[1]
    settings = load(tmp_path, text, "ACME_BOT_TOKEN=t")
    assert (settings.project("shop").limits.repair_rounds, settings.environment.get("GITHUB_TOKEN")) == (
        1,
        "t",
    )


def test_the_reference_is_up_to_date():
    assert settings_reference.PAGE.read_text() == settings_reference.page(), "Run: make docs"
