"""The limits of a container, read from mock kernel files."""

import pytest

from catclust import _machine

MB = 2**20
V2 = "0::/pod/job"
V1 = "5:cpu,cpuacct:/pod/job\n4:memory:/pod/job\n1:name=systemd:/other\n0::/"


@pytest.fixture
def kernel(tmp_path, monkeypatch):
    monkeypatch.setattr(_machine, "_PROC", tmp_path / "proc")
    monkeypatch.setattr(_machine, "_CGROUP", tmp_path)

    def write(membership, files):
        meminfo = "MemTotal: 4096000 kB\nMemFree: 1 kB\nMemAvailable: 1024000 kB"
        for name, text in (
            {"proc/self/cgroup": membership, "proc/meminfo": meminfo} | files
        ).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    return write


def version_2(folder, limit, used=0, cached=0):
    return {
        f"{folder}/memory.max": limit * MB if limit else "max",
        f"{folder}/memory.current": used * MB,
        f"{folder}/memory.stat": f"file {used * MB}\nactive_file {cached * MB}\ninactive_file 0",
    }


def version_1(folder, limit, used=0, cached=0):
    return {
        f"memory/{folder}/memory.limit_in_bytes": limit * MB if limit else 2**63 - 4096,
        f"memory/{folder}/memory.usage_in_bytes": used * MB,
        f"memory/{folder}/memory.stat": f"inactive_file 0\ntotal_inactive_file {cached * MB}",
    }


@pytest.mark.parametrize(("membership", "files"), [(V2, version_2), (V1, version_1)])
@pytest.mark.parametrize(
    ("groups", "expected"),
    [
        pytest.param([("pod/job", None, 50)], 1000, id="no limit"),
        pytest.param([("pod/job", 300, 50), ("pod", None, 50)], 250, id="nested"),
        pytest.param([("pod/job", 300, 50), ("pod", 500, 400)], 100, id="other processes"),
        pytest.param([("pod/job", 300, 290, 240)], 250, id="a memmap that has been read"),
        pytest.param([(".", 300, 50)], 250, id="mounted as the root"),
        pytest.param([("pod/job", 300, 310)], 0, id="over the limit"),
        pytest.param([("other", 10)], 1000, id="another cgroup"),
    ],
)
def test_available_memory(kernel, membership, files, groups, expected):
    kernel(membership, {name: text for group in groups for name, text in files(*group).items()})
    assert _machine.available_memory() == expected * MB


def test_the_tightest_cpu_quota_applies(kernel):
    kernel(V2, {"pod/job/cpu.max": "max 100000", "pod/cpu.max": "250000 100000"})
    assert _machine.cpu_quota() == 3
    kernel(V1, {"cpu/pod/job/cpu.cfs_quota_us": 150000, "cpu/pod/job/cpu.cfs_period_us": 100000})
    assert _machine.cpu_quota() == 2
