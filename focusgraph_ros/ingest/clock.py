"""The computer's time, where it can be believed."""

from __future__ import annotations

import ctypes
import time

_FAILED, _UNSYNCHRONISED = -1, 5  # TIME_ERROR of <sys/timex.h>
_TIMEX_BYTES = 512  # room for any platform's `struct timex`; all zeros only asks
_LIBC = ctypes.CDLL(None)


def synchronised_ns() -> int | None:
    """Now, if the kernel vouches that NTP, PTP or GPS keeps its clock. Setting it by hand ends that."""
    state = _LIBC.ntp_adjtime(ctypes.create_string_buffer(_TIMEX_BYTES))
    return None if state in (_FAILED, _UNSYNCHRONISED) else time.time_ns()
