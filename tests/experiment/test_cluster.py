import json
import subprocess
import sys
from pathlib import Path

import pytest
from distributed import Client

from tests.experiment.test_faults import FITTED, MODELS, spooled, wait_for
from tests.studies import answers, same_answers, start

DASK = str(Path(sys.executable).with_name("dask"))


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address, and its two workers, all on loopback."""

    def launch(*words):
        options = [
            "--host=127.0.0.1",
            "--no-dashboard",
            "--dashboard-address=127.0.0.1:0",
            f"--scheduler-file={file}",
        ]
        return subprocess.Popen([DASK, *words, *options], cwd=tmp_path, stderr=subprocess.DEVNULL)

    file = tmp_path / "scheduler.json"
    processes = [launch("scheduler", "--port=0")]
    try:
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        processes += [launch("worker", "--nthreads=1", "--no-nanny") for _ in range(2)]
        address = json.loads(file.read_text())["address"]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_answers_also_when_a_worker_is_killed(ingested, fitted, cluster):
    address, workers = cluster
    fit = start(ingested, "fit", *MODELS, "--scheduler", address)
    wait_for(lambda: spooled(ingested) or fit.poll() is not None)
    assert fit.poll() is None, fit.communicate()
    workers[0].kill()
    errors = fit.communicate(timeout=180)[1]
    assert fit.returncode == 0, errors
    assert same_answers(answers(ingested), answers(fitted, FITTED))
