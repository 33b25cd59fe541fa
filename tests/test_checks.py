import psutil
import pytest

from nervura import NervuraError, checks

GIGABYTE = 10**9


@pytest.mark.parametrize(
    ("membership", "limits"),
    [
        ("0::/", {"memory.max": GIGABYTE}),
        ("0::/a/b", {"a/memory.max": GIGABYTE, "a/b/memory.max": "max"}),
        ("5:cpu:/c\n4:memory:/docker/a", {"memory/memory.limit_in_bytes": GIGABYTE}),
        ("0::/a", {"a/memory.max": "max"}),
    ],
)
def test_memory_limit_is_that_of_the_cgroup(tmp_path, monkeypatch, membership, limits):
    for name, content in (limits | {"cgroup": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(checks, "_CGROUP_FILE", tmp_path / "cgroup")
    monkeypatch.setattr(checks, "_CGROUP_ROOT", tmp_path)
    expected = GIGABYTE if GIGABYTE in limits.values() else psutil.virtual_memory().total
    checks.require_memory(expected, "The job", "Use less.")
    with pytest.raises(NervuraError, match=f"limited to {expected / 1e9:,.1f} GB"):
        checks.require_memory(expected + 1, "The job", "Use less.")
