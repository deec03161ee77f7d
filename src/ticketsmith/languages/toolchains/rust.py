"""Rust with Cargo."""

from ticketsmith.languages.toolchains.toolchain import Project, Toolchain


def detect(project: Project) -> Toolchain | None:
    if not project.has("Cargo.toml"):
        return None
    test = "cargo test --workspace" if "workspace" in project.toml("Cargo.toml") else "cargo test"
    # Even with no dependencies, fetching writes the Cargo.lock that would otherwise look like the run's work.
    variables = {"CARGO_TARGET_DIR": "{scratch}/cargo-target"}
    return Toolchain("rust", ("rs",), ("cargo fetch",), test, "cargo clippy", variables)
