import os
import stat
import subprocess
import sys

import pytest

from labelwh import open_study
from labelwh.experiment.spool import Spool
from labelwh.experiment.tasks import Result
from tests.studies import inputs, run

# Runs a command, then prints the heavy libraries that it loaded and each use of the network.
WATCHED = """
import sys
from labelwh.cli import main
seen = []
network = ("socket.connect", "socket.getaddr", "socket.send")
sys.addaudithook(lambda event, _: event.startswith(network) and seen.append(event))
main(sys.argv[1:], standalone_mode=False)
print(seen + [name for name in ("torch", "sklearn", "xgboost") if name in sys.modules])
"""


def watched(warehouse, *words):
    command = [sys.executable, "-c", WATCHED, "-w", warehouse.folder.path, *words]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[
        -1
    ]


@pytest.mark.parametrize("command", ["--help", "status", "sql", "ingest", "report", "fit"])
def test_a_command_that_fits_nothing_loads_no_model_library_and_opens_no_connection(
    fitted, command
):
    files = ["--cohort", fitted.folder.path / "synthetic-cohort.csv"] * (command == "ingest")
    assert watched(fitted, command, *files) == "[]"


def test_fitting_opens_no_connection(ingested):
    assert "socket" not in watched(
        ingested, "fit", "--jobs", "1", "--only", "*/observed_only", "--only", "deephit/all"
    )


def test_all_that_labelwh_writes_is_its_owners_alone_and_out_of_git(ingested, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path / "repository"], check=True)
    study, umask = open_study(tmp_path / "repository/study"), os.umask(0o022)
    try:
        study.init()
        study.folder.study.write_bytes(ingested.folder.study.read_bytes())
        study.ingest(**inputs(ingested))
        study.fit("control/*", jobs=1)
        study.report(patient=study.query("select min(patient_id) from patients").item())
        run(study, "sql", "from patients", "-o", study.folder.path / "rows.csv")
        Spool(study.folder.spool).put(Result("run", 1, 1, b""))
    finally:
        os.umask(umask)
    paths = [study.folder.path, *study.folder.path.rglob("*")]
    assert [path.name for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == [
        ".gitignore"
    ]
    listed = subprocess.run(
        ["git", "ls-files", "--others", "--exclude-standard"],
        cwd=study.folder.path,
        capture_output=True,
        text=True,
    )
    assert listed.stdout.split() == [".gitignore", "study.toml"]


@pytest.mark.parametrize(
    "query",
    [
        "delete from stored.patients",
        "create table mine as select 1",
        "copy (select 1) to '{database}'",
        "detach labelwh; attach '{database}' (read_write)",
        "set enable_external_access = true",
        "from read_text('{study}')",
        "load httpfs",
    ],
)
def test_sql_can_neither_change_the_warehouse_nor_reach_other_files(ingested, query):
    before = ingested.folder.database.read_bytes()
    run(
        ingested,
        "sql",
        query.format(database=ingested.folder.database, study=ingested.folder.study),
        code=1,
    )
    run(ingested, "sql", "select 1", "--format", "csv", "-o", ingested.folder.database, code=1)
    assert ingested.folder.database.read_bytes() == before
