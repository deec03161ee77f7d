"""The sandbox of macOS, through `sandbox-exec`."""

from collections.abc import Sequence

from ticketsmith.workspace.sandbox.policy import Policy, Right, Sandbox

PROGRAM = "/usr/bin/sandbox-exec"
_ALWAYS = """(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem ipc-posix-shm pseudo-tty)
(allow signal process-info* (target same-sandbox))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write* file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.bsd.dirhelper"))"""
_NETWORK = """(allow system-socket)
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow mach-lookup
  (global-name "com.apple.trustd.agent") (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration") (global-name "com.apple.networkd"))"""
_RULES = {
    Right.HIDDEN: "(deny file-read-data file-write* {0})",
    Right.READ: "(allow file-read* file-read-data file-map-executable {0}) (deny file-write* {0})",
    Right.WRITE: "(allow file-read* file-read-data file-map-executable file-write* {0})",
}


class Seatbelt(Sandbox):
    name = "seatbelt"

    @property
    def limits(self) -> list[str]:
        return [
            "Commands can see which files exist.",
            "/tmp is closed to commands; they must use $TMPDIR.",
            "Commands cannot use servers that they start on loopback, unless the port is a granted service.",
            "A process that leaves its process group can outlive the command, still confined.",
        ]

    def confine(self, command: Sequence[str], policy: Policy) -> list[str]:
        profile, parameters = [_ALWAYS], []
        # The last rule that matches wins. Paths go in as parameters, so they need no quoting.
        for number, (path, right) in enumerate(policy.rules()):
            profile.append(_RULES[right].format(f'(subpath (param "P{number}"))'))
            parameters += ["-D", f"P{number}={path}"]
        if policy.network:
            profile.append(_NETWORK)
        for port in self.settings.services:
            profile.append(f'(allow network-outbound (remote ip "localhost:{port}"))')
            profile.append(f'(allow network-bind network-inbound (local ip "localhost:{port}"))')
        return [PROGRAM, "-p", "\n".join(profile), *parameters, *command]
