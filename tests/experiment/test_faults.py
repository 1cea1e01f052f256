"""Each test causes the real fault, in a real process."""

import contextlib
import os
import random
import resource
import shutil
import signal
import subprocess
import time

import duckdb
import psutil
import pytest

from labelwh import open_study
from labelwh.experiment.packing import unpack
from labelwh.store.connection import reading
from tests.studies import LABELWH, answers, inputs, run, same_answers, start

MODELS = [
    "--only",
    "control/*",
    "--only",
    "neural/*",
    "--only",
    "forest/*",
    "--only",
    "fine_gray/*",
]
FITTED = "regexp_matches(model, '^(control|neural|forest|fine_gray)/')"


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def spooled(warehouse):
    return list(warehouse.folder.spool.glob("[!.]*"))


def members(group):
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, ProcessLookupError):
            found += [process] * (os.getsid(process.pid) == group and process.status() != "zombie")
    return found


def holds_whole_runs(warehouse):
    counts = warehouse.query("""
        select
            (select count(*) from stored.predictions) - 240 * count(*) filter (kind = 'recovery'),
            (select count(*) from stored.fits) - 3 * count(*)
        from stored.runs
    """)
    return counts.row(0) == (0, 0)


@pytest.mark.parametrize("how", ["kill -9", "Ctrl-C"])
def test_a_stopped_fit_leaves_no_worker_and_resumes_to_the_same_answers(ingested, fitted, how):
    fit = start(ingested, "fit", *MODELS, "--jobs", 2)
    wait_for(lambda: spooled(ingested))
    fit.kill() if how == "kill -9" else os.killpg(fit.pid, signal.SIGINT)
    assert "Traceback" not in fit.communicate()[1]
    assert fit.returncode
    wait_for(lambda: not members(fit.pid))
    assert holds_whole_runs(ingested)
    # A fold that is fitted again would not take the very same time.
    finished = {unpack(path.read_bytes())[1]["seconds"] for path in spooled(ingested)}
    run(ingested, "fit", *MODELS, "--jobs", 1)
    assert finished <= set(ingested.query("select seconds from fits")["seconds"])
    assert same_answers(answers(ingested), answers(fitted, FITTED))
    assert not spooled(ingested)


@pytest.mark.stress
def test_a_hundred_kills_at_random_moments_lose_nothing(originals, fitted, tmp_path):
    lots, expected = random.Random(0), answers(fitted, FITTED)
    files = [
        f"--{name}={fitted.folder.path}/synthetic-{name}.csv" for name in ("cohort", "ratings")
    ]
    steps = [
        ["ingest", *files, f"--eeg={fitted.folder.path}/synthetic-eeg.parquet"],
        ["fit", *MODELS],
    ]
    kills = 0
    while kills < 100:
        study = open_study(tmp_path / f"after {kills} kills")
        study.folder.create()
        shutil.copy(fitted.folder.study, study.folder.study)
        for step in steps:
            while True:
                command = start(study, *step)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    assert command.wait(lots.uniform(0.2, 6)) == 0, command.communicate()
                    break
                command.kill()
                command.communicate()
                kills += 1
                wait_for(lambda group=command.pid: not members(group))
                if study.folder.database.exists():
                    assert holds_whole_runs(study)
                    assert len(study.query("from patients")) == 240
        assert same_answers(answers(study), expected)


def test_fit_names_a_notebook_that_holds_the_file_and_waits_with_its_work_kept(ingested, fitted):
    with duckdb.connect(ingested.folder.database, read_only=True):
        fit = start(ingested, "fit", *MODELS, "--jobs", 1)
        assert any(f"(PID {os.getpid()}); waiting" in line for line in fit.stderr)
        assert len(spooled(ingested)) == 3 * sum(
            len(each["model"].unique()) for each in answers(fitted, FITTED)
        )
    assert fit.wait() == 0
    assert same_answers(answers(ingested), answers(fitted, FITTED))


def test_readers_work_during_a_fit_and_other_writers_take_turns(ingested, fitted, tmp_path):
    inputs(ingested)["ratings"][1:].write_csv(tmp_path / "ratings.csv")
    first = start(ingested, "fit", *MODELS, "--jobs", 1)
    wait_for(lambda: spooled(ingested))
    # Held still while it is not writing, so that the others surely overlap with it.
    with reading(ingested.folder.database):
        first.send_signal(signal.SIGSTOP)
    second = start(ingested, "fit", "--only", "neural/w1_l0")
    ingest = start(ingested, "ingest", "--ratings", tmp_path / "ratings.csv")
    for waiting in (second, ingest):
        assert "waiting for it to end" in waiting.stderr.readline()
    for command in (["status"], ["sql", "from tradeoff"], ["report"]):
        run(ingested, *command)
    first.send_signal(signal.SIGCONT)
    assert [each.wait() for each in (first, second, ingest)] == [0, 0, 0]
    assert ingested.query("from runs where model like '%experts%'").is_empty()
    ingested.ingest(ratings=inputs(ingested)["ratings"])
    assert same_answers(answers(ingested), answers(fitted, FITTED))


@pytest.mark.parametrize(
    "command",
    [["fit", "--only", "control/*", "--jobs", 1], ["ingest", "--drop", "eeg"], ["purge", "--yes"]],
)
def test_a_full_disk_gives_a_message_and_leaves_what_was_stored(ingested, command):
    before = ingested.status()
    process = start(
        ingested,
        *command,
        # Python would leave its cached bytecode cut short.
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000)),
    )
    errors = process.communicate()[1]
    assert (process.returncode, "Traceback" in errors, "intact" in errors) == (1, False, True), (
        errors
    )
    assert ingested.status() == before


def test_a_read_only_folder_can_be_read_and_says_why_it_cannot_be_changed(ingested):
    # Root may write anywhere, unless it gives that up.
    restricted = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    for path in [*ingested.folder.path.iterdir(), ingested.folder.path]:
        path.chmod(0o500)
    reader, writer = (
        subprocess.run(
            [*restricted, LABELWH, "-w", ingested.folder.path, command],
            capture_output=True,
            text=True,
        )
        for command in ("status", "fit")
    )
    ingested.folder.path.chmod(0o700)
    assert (reader.returncode, writer.returncode) == (0, 1)
    assert "Permission denied" in writer.stderr
    assert "Traceback" not in writer.stderr


@pytest.mark.parametrize("damage", ["truncated", "overwritten", "foreign"])
def test_a_damaged_file_is_named_and_left_as_it_is(fitted, damage):
    content = fitted.folder.database.read_bytes()
    content = {
        "truncated": content[: len(content) // 3],
        "overwritten": content[:20_000] + bytes(range(256)) * (len(content) // 256),
        "foreign": b"patient_id,age\n" * 999,
    }[damage]
    fitted.folder.database.write_bytes(content)
    for command in (["status"], ["fit"], ["sql", "from tradeoff"]):
        assert "damaged" in run(fitted, *command, code=1).stderr
    assert fitted.folder.database.read_bytes() == content


def test_a_file_from_a_newer_labelwh_is_refused_untouched(ingested):
    with duckdb.connect(ingested.folder.database) as connection:
        connection.execute("update stored.format set migrations = 99")
    before = ingested.folder.database.read_bytes()
    for command in ("status", "fit", "ingest"):
        assert "newer labelwh" in run(ingested, command, code=1).stderr
    assert ingested.folder.database.read_bytes() == before
