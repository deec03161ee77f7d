import pkgutil

from ticketsmith.languages.registry import TOOLCHAINS
from ticketsmith.languages.toolchains.detection import DETECTORS


def test_every_toolchain_belongs_to_a_language():
    assert set(map(pkgutil.resolve_name, TOOLCHAINS)) == set(DETECTORS)
