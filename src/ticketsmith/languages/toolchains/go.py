"""Go modules."""

from ticketsmith.languages.toolchains.toolchain import Project, Toolchain


def detect(project: Project) -> Toolchain | None:
    if not project.has("go.mod"):
        return None
    needs_modules = "require" in project.text("go.mod") and not project.has("vendor/modules.txt")
    installs = ("go mod download",) if needs_modules else ()
    return Toolchain("go", ("go",), installs, "go test ./...", "go vet ./...")
