"""Ruby: Bundler; RSpec and minitest."""

from ticketsmith.languages.toolchains.toolchain import Project, Toolchain

LOAD_TESTS = (
    """ruby -Ilib -Itest -e 'Dir["test/**/{*_test,test_*}.rb"].each { |test| require "./#{test}" }'"""
)


def detect(project: Project) -> Toolchain | None:
    if not project.find("*.rb"):
        return None
    if not project.has("Gemfile"):
        return Toolchain("ruby", ("rb",), test=_test(project))
    test = _test(project)
    lint = "bundle exec rubocop" if project.has(".rubocop.yml") else None
    variables = {"BUNDLE_PATH": "{scratch}/gems"}
    return Toolchain("ruby", ("rb",), ("bundle install",), test and f"bundle exec {test}", lint, variables)


def _test(project: Project) -> str | None:
    if project.find("spec/*_spec.rb"):
        return "rspec"
    if not project.find("test/*.rb"):
        return None
    if project.has("bin/rails"):
        return "rails test"
    return "rake test" if "TestTask" in project.text("Rakefile") else LOAD_TESTS
