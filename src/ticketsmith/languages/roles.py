"""What a file is for, judged by its path alone."""

import re

from ticketsmith.languages.registry import language_of, suffix_of

_TEST = re.compile(
    r"""(?ix) (^|/) (tests?|specs?|__tests__|__mocks__|testdata|e2e|[^/]+\.tests?|[^/]+[_-]tests) /
    | ^ testing/
    | (^|/) (test[_-][^/]*|tests?|conftest|[^/]*[._-](tests?|spec|unittest)) \.\w+ $
    | (?-i: [a-z0-9](Tests?|Spec|IT) \. (java|kt|cs|php|scala|swift) $ )"""
)
_PROSE_SUFFIXES = frozenset({"md", "markdown", "rst", "adoc", "asciidoc", "rdoc"})
_PROSE_NAME = re.compile(
    r"(?i)(^|/)(readme|changelog|changes|history|news|license|licence|copying|notice|authors|contributing)"
    r"(\.txt)?$"
)
_DOCS_FOLDER = re.compile(r"(?i)(^|/)(docs?|documentation|man)/")
_DOCS_SUFFIXES = frozenset({"txt", "mdx", "png", "jpg", "jpeg", "gif", "svg", "pdf", "1"})
_BUILD_TEXT = re.compile(r"(?i)(requirements|constraints|cmakelists)[^/]*\.txt$")
_CI = re.compile(
    r"""(?ix) ^ \.(github|gitea|forgejo)/(workflows|actions)/
    | ^ \.(circleci|buildkite|woodpecker|azure-pipelines|azuredevops|pipelines|teamcity|semaphore|tekton)/
    | ^ \.gitlab/ci/
    | (^|/) jenkinsfile[^/]* $
    | (^|/) ([^/]*\.gitlab-ci|\.?azure-pipelines[^/]*|bitbucket-pipelines|\.?appveyor|cloudbuild|buildspec
            |\.(travis|drone|woodpecker|cirrus)) \.ya?ml $"""
)
_SECRET = re.compile(
    r"""(?ix) (^|/) ( \.env(\.[^/]*)? | [^/]+\.env | \.envrc | [._]netrc | \.npmrc | \.pypirc | \.pgpass
    | \.htpasswd | \.git-credentials | id_(rsa|dsa|ecdsa|ed25519) | \.aws/credentials | \.docker/config\.json
    | kubeconfig | \.?(credentials|secrets?)\.(json|ya?ml|toml|ini|properties)
    | (service[_-]?account|client_secret)[^/]*\.json
    | [^/]+\.(pem|key|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate(\.backup)?) ) $"""
)
_TEMPLATE = re.compile(r"(?i)[./](example|sample|template|dist)(\.env)?$")
_GENERATED = re.compile(
    r"""(?ix) (^|/) (node_modules|bower_components|__pycache__|site-packages|\.venv|\.tox|\.yarn) /
    | \.(min\.(js|css)|(js|css)\.map|pb\.(go|cc|h)|designer\.cs|g\.cs|lock|lockb) $ | _pb2(_grpc)?\.pyi? $
    | (^|/) (package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum) $"""
)


def is_test(path: str) -> bool:
    """A test, or a file that only tests use."""
    return bool(_TEST.search(path))


def is_documentation(path: str) -> bool:
    """Written for people to read. Code is never documentation, even under `docs/`, since it runs."""
    suffix = suffix_of(path)
    if suffix in _PROSE_SUFFIXES or _PROSE_NAME.search(path):
        return True
    return suffix in _DOCS_SUFFIXES and bool(_DOCS_FOLDER.search(path)) and not _BUILD_TEXT.search(path)


def is_ci(path: str) -> bool:
    """A CI service would act on this file as soon as it is pushed."""
    return bool(_CI.search(path))


def holds_secrets(path: str) -> bool:
    """Named like a file of keys or passwords. Templates such as `.env.example` are not."""
    return bool(_SECRET.search(path)) and not _TEMPLATE.search("/" + path) and not language_of(path)


def is_generated(path: str) -> bool:
    """Written by a tool: lock files, bundles, compiled schemas and installed packages."""
    return bool(_GENERATED.search(path))
