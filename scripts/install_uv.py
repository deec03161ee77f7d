"""Installs uv into a folder, with whichever pip this Python has: install_uv.py VERSION FOLDER."""

import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path


def find_pip() -> list[str]:
    if find_spec("pip"):
        return ["-m", "pip"]
    # pip can run from its own wheel: the one inside ensurepip, or the one that Debian keeps apart from it.
    for folder in (
        Path(sysconfig.get_path("stdlib"), "ensurepip/_bundled"),
        Path("/usr/share/python-wheels"),
    ):
        for wheel in folder.glob("pip-*.whl"):
            return [str(wheel / "pip")]
    sys.exit(
        "This Python has no pip. Install uv or pip (Debian: apt install python3-pip), and run make again."
    )


def main() -> None:
    version, folder = sys.argv[1:]
    print(f"Installing uv {version} into {folder}", file=sys.stderr)
    options = [
        "--quiet",
        "--disable-pip-version-check",
        "--only-binary=:all:",
        "--upgrade",
        "--target",
        folder,
    ]
    sys.exit(subprocess.call([sys.executable, *find_pip(), "install", *options, f"uv=={version}"]))


if __name__ == "__main__":
    main()
