""".NET solutions and projects."""

import shlex

from ticketsmith.languages.toolchains.toolchain import Project, Toolchain

VARIABLES = {"DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_NOLOGO": "1", "MSBUILDDISABLENODEREUSE": "1"}


def detect(project: Project) -> Toolchain | None:
    candidates = (
        project.find("*.sln", "*.slnx") or project.find("*Test*.[cf]sproj") or project.find("*.[cf]sproj")
    )
    if not candidates:
        return None
    target = shlex.quote(min(candidates, key=lambda path: path.count("/")))
    installs = (f"dotnet restore {target}",)
    return Toolchain("dotnet", ("cs", "fs"), installs, f"dotnet test {target}", variables=VARIABLES)
