"""What this process may use of the machine, and all else that differs between systems."""

import math
import os
import sys
from contextlib import suppress
from itertools import product
from pathlib import Path

_UNLIMITED = 2**30
_ALWAYS_FITS = 2**26  # bytes; reading the limits would slow small calls down
_PROC, _CGROUP = Path("/proc"), Path("/sys/fs/cgroup")
# In version 2 and then 1 of cgroups: the limit, the usage, and what the kernel can take back of it.
_MEMORY_FILES = (
    ("memory.max", "memory.current", ("active_file", "inactive_file", "slab_reclaimable")),
    (
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        ("total_active_file", "total_inactive_file"),
    ),
)


def _lines(path: Path) -> list[str]:
    return path.read_text().splitlines() if os.access(path, os.R_OK) else []


def _numbers(path: Path) -> list[int]:
    """Read the whole numbers of a kernel file, which may be absent or say "max"."""
    return [int(word) for line in _lines(path) for word in line.split() if word.isdigit()]


def _fields(path: Path) -> dict[str, int]:
    """Read a kernel file that has a name and a number on each line."""
    return {name: int(number) for name, number, *_ in map(str.split, _lines(path))}


def _cgroups(controller: str) -> list[Path]:
    """List this process's cgroup and all above it, since the limits of each apply.

    A container may be told a path on its host, and have its own cgroup mounted as the root.
    """
    folders = [_CGROUP, _CGROUP / controller]
    for line in _lines(_PROC / "self/cgroup"):
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            root, own = _CGROUP / (controllers and controller), Path(path.lstrip("/"))
            folders += [root / part for part in (own, *own.parents) if part.name]
    return folders


def cpu_quota() -> int:
    """Count the cores that the container's quota pays for."""
    quotas = (
        _numbers(folder / "cpu.max")
        or _numbers(folder / "cpu.cfs_quota_us") + _numbers(folder / "cpu.cfs_period_us")
        for folder in _cgroups("cpu")
    )
    return min((math.ceil(q[0] / q[1]) for q in quotas if len(q) == 2), default=_UNLIMITED)


def available_memory() -> int:
    """Estimate the bytes that one more allocation could have. Cached files make way for it."""
    if sys.platform != "linux":
        import psutil  # noqa: PLC0415

        return int(psutil.virtual_memory().available)

    import resource  # noqa: PLC0415

    page = resource.getpagesize()
    kilobytes = _fields(_PROC / "meminfo").get("MemAvailable:")
    free = [os.sysconf("SC_PHYS_PAGES") * page if kilobytes is None else kilobytes * 1024]
    for folder, (limit, usage, caches) in product(_cgroups("memory"), _MEMORY_FILES):
        for most in _numbers(folder / limit):
            fields = _fields(folder / "memory.stat")
            held = sum(_numbers(folder / usage)) - sum(fields.get(name, 0) for name in caches)
            free.append(most - max(0, held))
    address_space, _ = resource.getrlimit(resource.RLIMIT_AS)
    if address_space != resource.RLIM_INFINITY:
        free.append(address_space - page * sum(_numbers(_PROC / "self/statm")[:1]))
    return max(0, min(free))


def copy_access(source: Path, target: Path) -> None:
    """Give a file the permissions of another, and its group and owner where that is allowed."""
    old = source.stat()
    if sys.platform != "win32":
        with suppress(OSError):  # a member may set the group, and only root the owner
            os.chown(target, -1, old.st_gid)
            os.chown(target, old.st_uid, -1)
    target.chmod(old.st_mode)


def fits_in_memory(n_bytes: float) -> bool:
    """Tell whether that many more bytes can be had."""
    return n_bytes <= _ALWAYS_FITS or n_bytes <= available_memory()


def require_memory(n_bytes: float, what: str, advice: str) -> None:
    """Refuse a job that would not fit, before it allocates."""
    if not fits_in_memory(n_bytes):
        raise MemoryError(
            f"{what} would take {n_bytes / 1e9:,.1f} GB, but {available_memory() / 1e9:,.1f} GB "
            f"is available. {advice}"
        )
