"""A standalone program: gives up its rights through Landlock and seccomp, then becomes the command.

Usage: restrict.py PLAN COMMAND... The numbers are those of linux/landlock.h, seccomp.h and filter.h.
"""

import ctypes
import fcntl
import json
import os
import signal
import socket
import stat
import struct
import sys

ABI_TRUNCATE, ABI_PORTS, ABI_SCOPES, ABI_UNIX_SOCKETS = 3, 4, 6, 9

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF, _IO_URING_SETUP = 444, 445, 446, 425
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_TRUNCATE, _RESOLVE_UNIX = 1 << 14, 1 << 16
_CONNECT_TCP, _ALL_SCOPES = 2, 3
_PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 22, 38
_NEW_USER_AND_NETWORK, _SET_INTERFACE_FLAGS = 0x50000000, 0x8914
# Each machine's audit number, and its number for socket().
_MACHINES = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198)}


def kernel_abi() -> int:
    """Zero or less without Landlock."""
    return int(ctypes.CDLL(None).syscall(_CREATE_RULESET, None, 0, 1))


def _call(function: str, *arguments: object) -> int:
    wide = (ctypes.c_long(value) if isinstance(value, int) else value for value in arguments)
    result = int(getattr(ctypes.CDLL(None, use_errno=True), function)(*wide))
    if result < 0:
        raise OSError(f"{function}: {os.strerror(ctypes.get_errno())}")
    return result


def _take_own_loopback() -> None:
    user, group = os.getuid(), os.getgid()
    _call("unshare", _NEW_USER_AND_NETWORK)
    for name, text in (
        ("setgroups", "deny"),
        ("uid_map", f"{user} {user} 1"),
        ("gid_map", f"{group} {group} 1"),
    ):
        with open(f"/proc/self/{name}", "w") as file:  # noqa: PTH123
            file.write(text)
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", 1))


def _limit_files(abi: int, ports: list[int], listed: list[str], read: list[str], write: list[str]) -> None:
    everything = (1 << 15) - 1 | (_RESOLVE_UNIX if abi >= ABI_UNIX_SOCKETS else 0)
    for_files = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _RESOLVE_UNIX
    handled = struct.pack(
        "QQQ", everything, _CONNECT_TCP if ports else 0, _ALL_SCOPES if abi >= ABI_SCOPES else 0
    )
    ruleset = _call("syscall", _CREATE_RULESET, handled, len(handled), 0)
    for paths, rights in (
        (listed, _READ_DIR),
        (read, _EXECUTE | _READ_FILE | _READ_DIR),
        (write, everything),
    ):
        for path in filter(os.path.exists, paths):
            place = os.open(path, os.O_PATH)
            allowed = rights if stat.S_ISDIR(os.fstat(place).st_mode) else rights & for_files
            _call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, place), 0)
            os.close(place)
    for port in ports:
        _call("syscall", _ADD_RULE, ruleset, 2, struct.pack("QQ", _CONNECT_TCP, port), 0)
    _call("syscall", _RESTRICT_SELF, ruleset, 0)


def _limit_sockets(families: list[int], *, tcp: bool) -> None:
    """Landlock has no rule for most kinds of socket, so all but these are refused as they are made."""
    load, equals, at_least, mask, answer = 0x20, 0x15, 0x35, 0x54, 0x06
    allow, refuse = (answer, 0, 0, 0x7FFF0000), (answer, 0, 0, 0x50000 | 13)
    machine, socket_call = _MACHINES[os.uname().machine]
    program = [(load, 0, 0, 4), (equals, 1, 0, machine), refuse]
    program += [
        (load, 0, 0, 0),
        (at_least, 0, 1, 0x40000000),
        refuse,
        (equals, 0, 1, _IO_URING_SETUP),
        refuse,
    ]
    program += [(equals, 1, 0, socket_call), allow, (load, 0, 0, 16)]
    for family in families:
        program += [(equals, 0, 1, family), allow]
    if tcp:
        program += [(equals, 2, 0, socket.AF_INET), (equals, 1, 0, socket.AF_INET6), refuse]
        program += [(load, 0, 0, 24), (mask, 0, 0, 0xF), (equals, 1, 0, socket.SOCK_STREAM), refuse]
        program += [(load, 0, 0, 32), (equals, 1, 0, 0), (equals, 0, 1, socket.IPPROTO_TCP), allow]
    program.append(refuse)
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    _call("prctl", _PR_SET_SECCOMP, 2, struct.pack("HP", len(program), ctypes.addressof(code)), 0, 0)


def main(plan: str, command: list[str]) -> None:
    abi, network, services, listed, read, write = json.loads(plan)
    ports = services if network == "closed" else []
    if network == "own":
        _take_own_loopback()
    _call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _limit_files(abi, ports, listed, read, write)
    families = [socket.AF_NETLINK, *([socket.AF_UNIX] if abi >= ABI_UNIX_SOCKETS else [])]
    _limit_sockets(
        [*families, *([] if network == "closed" else [socket.AF_INET, socket.AF_INET6])], tcp=bool(ports)
    )
    _call("capset", struct.pack("Ii", 0x20080522, 0), bytes(24))  # Root keeps no capability.
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execve(command[0], command, {})


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
