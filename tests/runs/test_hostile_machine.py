"""Limits and faults of the machine give a clear error or the right answer."""

import re
import resource
import shlex
import shutil
import subprocess

import pytest
from commands import bound_by_permissions, closed, files_in, info, limited, run

from measure import MIB, SSP, measure


@pytest.mark.parametrize("size", ["64k", "17m"])
def test_a_full_disk_stops_the_run_and_it_resumes_once_there_is_room(quest, tmp_path, size):
    disk = tmp_path / "disk"
    disk.mkdir()
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = f"mount -t tmpfs -o size={size} tmpfs disk"
    if not shutil.which("unshare") or subprocess.run([*private, mount], cwd=tmp_path, check=False).returncode:
        pytest.skip("this system gives a test no small disk of its own")
    mine = shlex.join(map(str, [*SSP, *quest.mine, "-o", "disk/s.ssp"]))
    script = f"{mount}; {mine}; echo $?; mount -o remount,size=1g disk; {mine}; cp -r disk/s.ssp ."
    result = subprocess.run([*private, script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert result.stdout == "75\n"
    assert "nearly full" in result.stderr
    assert closed(tmp_path / "s.ssp") == quest.closed


@pytest.mark.parametrize("limit", [0, 200_000])
def test_a_file_size_limit_is_named_and_the_run_resumes_without_it(quest, tmp_path, limit):
    result = run(*quest.mine, cwd=tmp_path, preexec_fn=limited(resource.RLIMIT_FSIZE, limit))
    assert result.returncode == 75
    assert "ulimit -f" in result.stderr
    assert run(*quest.mine, cwd=tmp_path).returncode == 0
    assert closed(tmp_path / "quest.ssp") == quest.closed


@pytest.mark.parametrize("mebibytes", [50, 100, 150, 250, 600])
def test_a_limit_on_address_space_is_named_or_kept(quest, tmp_path, mebibytes):
    result = run(
        *quest.mine, "--threads", 4, cwd=tmp_path, preexec_fn=limited(resource.RLIMIT_AS, mebibytes * MIB)
    )
    if result.returncode:
        assert (result.returncode, mebibytes) in [
            (status, size) for status in (1, 2) for size in (50, 100, 150)
        ]
        assert "ulimit -v" in result.stderr
    else:
        assert closed(tmp_path / "quest.ssp") == quest.closed


@pytest.mark.parametrize(
    ("flag", "name"), [("-o", "locked/s.ssp"), ("-o", "locked"), ("--scratch", "locked")]
)
def test_an_unwritable_folder_is_named_with_the_flag_that_chooses_another(quest, tmp_path, flag, name):
    (tmp_path / "locked").mkdir(mode=0o555)
    result = run(*quest.mine, flag, name, cwd=tmp_path, preexec_fn=bound_by_permissions)
    assert result.returncode == 2
    assert re.search(f"Cannot write in .*{name}: Permission denied. Give {flag} ", result.stderr)
    assert files_in(tmp_path) == {}


def test_a_budget_too_small_is_refused_with_one_that_does(quest, tmp_path):
    refused = run(*quest.mine, "--memory", "10MiB", cwd=tmp_path)
    assert refused.returncode == 2
    assert list(tmp_path.iterdir()) == []
    least = int(re.search(r"--memory (\d+)MiB", refused.stderr)[1])
    assert least <= 64
    result = measure([*SSP, *quest.mine, "--memory", f"{least}MiB"], cwd=tmp_path).checked()
    assert result.peak_mib <= least
    assert closed(tmp_path / "quest.ssp") == quest.closed


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """More than fits in 64 MiB, even when coded, and the result of mining it with no cap."""
    folder = tmp_path_factory.mktemp("large")
    run("generate", "T30I8D800kN3kP2k", "-o", folder / "large.dat")
    words = ["mine", folder / "large.dat", "--min-support", "0.3%"]
    assert measure([*SSP, *words], cwd=folder).checked().peak_mib > 64
    yield words, closed(folder / "large.ssp")
    shutil.rmtree(folder)


@pytest.mark.parametrize("flags", [[], ["--threads", 8]])
def test_the_cap_holds_as_measured_from_outside(large, tmp_path, flags):
    words, expected = large
    result = measure([*SSP, *words, "--memory", "64MiB", *flags], cwd=tmp_path).checked()
    assert result.peak_mib <= 64
    assert info(tmp_path / "large.ssp")["run"]["peak_memory_bytes"] == pytest.approx(
        result.peak_bytes, rel=0.05
    )
    assert closed(tmp_path / "large.ssp") == expected
