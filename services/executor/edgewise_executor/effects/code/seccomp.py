"""A seccomp filter that keeps sandboxed code to one process, so that the limits of a process bound it all."""

import errno
import struct
from typing import NamedTuple


class _Machine(NamedTuple):
    audit_arch: int
    clone: int
    refused: tuple[int, ...]
    """fork, vfork and unshare; and shmget, msgget, semget and memfd_create, whose memory no limit counts."""


MACHINES = {
    "x86_64": _Machine(0xC000003E, 56, (57, 58, 272, 29, 68, 64, 319)),
    "aarch64": _Machine(0xC00000B7, 220, (97, 194, 186, 190, 279)),
}
_FIRST_NEW_CALL = 424
"""From here on are clone3, io_uring and the x32 calls. Told that they do not exist, libc uses older ones."""
_CLONE_THREAD = 0x10000
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_HAS_BITS, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_NUMBER, _ARCH, _FIRST_ARGUMENT = 0, 4, 16
_ALLOW, _FAIL, _KILL = 0x7FFF0000, 0x00050000, 0x80000000


def _step(operation: int, operand: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("=HBBI", operation, skip_if_true, skip_if_false, operand)


def one_process_only(machine_name: str) -> bytes:
    machine, refuse = MACHINES[machine_name], _step(_RETURN, _FAIL | errno.EPERM)
    return b"".join(
        [
            _step(_LOAD, _ARCH),
            _step(_IF_EQUAL, machine.audit_arch, skip_if_true=1),
            _step(_RETURN, _KILL),
            _step(_LOAD, _NUMBER),
            _step(_IF_AT_LEAST, _FIRST_NEW_CALL, skip_if_false=1),
            _step(_RETURN, _FAIL | errno.ENOSYS),
            *(_step(_IF_EQUAL, number, skip_if_false=1) + refuse for number in machine.refused),
            _step(_IF_EQUAL, machine.clone, skip_if_false=3),
            _step(_LOAD, _FIRST_ARGUMENT),
            _step(_IF_HAS_BITS, _CLONE_THREAD, skip_if_true=1),
            refuse,
            _step(_RETURN, _ALLOW),
        ]
    )
