"""Marks that choose the services on which a test runs."""

import pytest


def on(*services):
    return pytest.mark.parametrize("host", services, indirect=True)


on_forges = on("gitea", "github", "gitlab", "azure")
on_stand_ins = on("github", "gitlab", "azure", "jira-cloud", "jira-dc")


def with_token(host, token):
    return {name: token if name.endswith("_TOKEN") else value for name, value in host.variables.items()}
