"""Files are whole or absent, streams are left as they are, and a listing that cannot fit never starts."""

import io
import os
import resource
import signal
import subprocess
import time

import pytest

import ssp_engine as ssp
from measure import SSP, measure
from ssp_engine.results import destination, export, parquet

ONE_LONG_BASKET = [[f"item{index}" for index in range(60)]]


def drafts(folder):
    return list(folder.glob(".*.part"))


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.CSV", b"items,"),
        ("a.jsonl", b'{"items'),
        ("a.parquet", b"PAR1"),
        ("a.dat", b"d (3)"),
        ("a", b"items,"),
    ],
)
def test_the_extension_chooses_the_format(talk, tmp_path, name, start):
    assert talk.itemsets(within="d", kind="all").write(tmp_path / name) == 1
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("out.xlsx", "cannot be written as .xlsx"),
        ("out.csv.gz", "cannot be written as .gz"),
        ("missing/out.csv", "no folder"),
        (".", "is a folder"),
        ("0.ssp/manifest", "part of the store"),
    ],
)
def test_an_unfit_path_is_refused_with_its_cause(talk, tmp_path, name, cause):
    with pytest.raises(ssp.UsageError, match=cause):
        talk.itemsets().write(tmp_path / name)


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_failure_midway_leaves_the_old_file(wide, tmp_path, monkeypatch, name):
    def write_until_full(self, piece):
        if self.file.tell() > 10_000:
            raise OSError(28, "No space left on device")
        self.file.write(piece)

    monkeypatch.setattr(destination.Destination, "write", write_until_full)
    (tmp_path / name).write_text("old")
    with pytest.raises(ssp.DiskLimitError):
        wide.rules().write(tmp_path / name)
    assert (tmp_path / name).read_text() == "old"
    assert not drafts(tmp_path)


def test_a_replaced_file_keeps_its_link_and_its_permissions(talk, tmp_path):
    real, link = tmp_path / "real.csv", tmp_path / "link.csv"
    real.touch(0o600)
    link.symlink_to(real)
    talk.itemsets().write(link)
    assert link.is_symlink()
    assert real.read_text().count("\n") == 10
    assert real.stat().st_mode & 0o777 == 0o600


def test_a_named_pipe_is_written_and_not_replaced(talk, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        talk.itemsets().write(pipe)
        assert reader.read().count("\n") == 10
    assert pipe.is_fifo()


def test_dev_stdout_appends_as_the_shell_asked(talk, tmp_path):
    (log := tmp_path / "log").write_text("earlier\n")
    with log.open("a") as file:
        subprocess.run([*SSP, "itemsets", talk.path, "--count", "-o", "/dev/stdout"], stdout=file, check=True)
    assert log.read_text() == "earlier\n9\n"


def test_room_that_was_set_aside_and_not_needed_is_given_back(wide, tmp_path, monkeypatch):
    monkeypatch.setattr(destination, "SET_ASIDE", 1_500_000)
    expected = io.BytesIO()
    wide.itemsets("all").write(expected, "csv")
    wide.itemsets("all").write(tmp_path / "all.csv")
    assert expected.tell() > 2 * destination.SET_ASIDE
    assert (tmp_path / "all.csv").read_bytes() == expected.getvalue()


def test_a_text_stream_with_no_bytes_behind_it_is_refused(talk):
    with pytest.raises(ssp.UsageError, match="BytesIO"):
        talk.itemsets().write(io.StringIO())


@pytest.mark.parametrize("format", ["csv", "table", "parquet"])
def test_a_reader_that_leaves_early_ends_the_listing_quietly(store_of, format):
    words = [*SSP, "itemsets", store_of(ONE_LONG_BASKET).path, "--kind", "all", "--format", format]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.read(100_000)
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize("name", ["all.csv", "all.parquet"])
def test_itemsets_too_many_for_the_disk_are_refused_with_their_size(store_of, command, tmp_path, name):
    status, _, message = command(
        "itemsets", store_of(ONE_LONG_BASKET).path, "--kind", "all", "-o", tmp_path / name
    )
    assert status == 2
    assert f"{2**60 - 1:,} itemsets, which would take about" in message
    assert not list(tmp_path.glob("*all*"))


@pytest.mark.parametrize("is_large", [False, True])
def test_only_a_large_store_begins_a_draft_before_it_is_refused(store_of, monkeypatch, tmp_path, is_large):
    if is_large:
        monkeypatch.setattr(export, "LARGE_STORE", 1000)
    store = store_of([[f"rare{item}"] for item in range(1000)] + ONE_LONG_BASKET * 2)
    written = []
    monkeypatch.setattr(destination.Destination, "write", lambda _, piece: written.append(len(piece)))
    with pytest.raises(ssp.DiskLimitError, match=f"{2**60 - 1 + 1000:,} itemsets"):
        store.itemsets("all").write(tmp_path / "all.csv")
    assert 0 < sum(written) < 50_000_000 if is_large else not written
    assert not list(tmp_path.glob("*all*"))


@pytest.mark.parametrize("consequent_length", [1, 0])
def test_rules_past_the_file_size_limit_are_refused_before_a_byte_is_written(
    wide, tmp_path, consequent_length
):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    with (tmp_path / "out").open("w") as file:
        words = [*SSP, "rules", wide.path, "--max-consequent-len", consequent_length]
        done = measure(words, stdout=file, preexec_fn=limit)
    assert done.exit_code == 2
    assert "there is room for 1.0 MiB" in done.stderr
    assert (tmp_path / "out").stat().st_size == 0


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_draft(store_of, tmp_path, stop):
    store = store_of([ONE_LONG_BASKET[0][:21]])
    words = [*SSP, "itemsets", store.path, "--kind", "all", "--format", "table", "-o", tmp_path / "out"]
    with subprocess.Popen(words, stderr=subprocess.PIPE) as process:
        while not drafts(tmp_path) and process.poll() is None:
            time.sleep(0.005)
        time.sleep(0.05)
        process.send_signal(stop)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == 128 + stop
    assert not list(tmp_path.glob("*out*"))


@pytest.mark.parametrize(("format", "mebibytes"), [("jsonl", 64), ("table", 64), ("parquet", 128)])
def test_a_listing_many_times_the_budget_stays_under_it(store_of, format, mebibytes):
    store = store_of([[f"{index}-{'x' * 400}" for index in range(14 if format == "table" else 15)]])
    words = [*SSP, "rules", store.path, "--format", format, "--memory", f"{mebibytes}MiB"]
    assert measure(words, stdout=subprocess.DEVNULL).checked().peak_mib < mebibytes


def test_a_budget_too_small_for_parquet_names_one_that_holds(wide, tmp_path):
    words = [*SSP, "rules", wide.path, "-o", tmp_path / "out.parquet", "--memory"]
    refused = measure([*words, "48MiB"])
    assert (refused.exit_code, refused.peak_mib < 48) == (2, True)
    least = refused.stderr.split("--memory ")[1].split()[0]
    assert measure([*words, least]).checked().peak_mib < int(least.removesuffix("MiB"))


def test_a_parquet_index_that_outgrows_the_budget_is_an_error_with_remedies(wide, tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "LEAST_ROW_GROUP", 1 << 19)
    monkeypatch.setattr(parquet, "FOOTER_ENTRY", 1 << 14)
    monkeypatch.setattr(parquet, "WRITER_SHARE", 0.001)
    monkeypatch.setattr(wide.tree.memory, "require", lambda *_: None)
    with pytest.raises(ssp.MemoryBudgetError, match="csv or jsonl"):
        wide.rules().write(tmp_path / "out.parquet")
    assert not list(tmp_path.glob("*out*"))
