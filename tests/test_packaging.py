import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def python(*words, **options):
    done = subprocess.run(
        [sys.executable, *map(str, words)], capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    python("-m", "build", "--no-isolation", "--outdir", folder, ROOT)
    return folder


def test_the_source_archive_holds_no_study_folder(built):
    with tarfile.open(next(built.glob("*.tar.gz"))) as archive:
        folders = {name.split("/")[1] for name in archive.getnames() if name.count("/") > 1}
    assert folders == {"labelwh", "sql", "templates"}


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.stress)])
def test_the_quick_demo_runs_installed_outside_the_checkout(built, tmp_path, source):
    package = next(built.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}"
    python(
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--target",
        tmp_path / "site",
        package,
    )
    elsewhere = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    assert str(tmp_path) in python("-c", "import labelwh; print(labelwh.__file__)", **elsewhere)
    assert "synthetic" in python(tmp_path / "site/bin/labelwh", "demo", "--quick", **elsewhere)
    report = (tmp_path / "warehouse/report.html").read_text()
    assert all(f'id="{chart}"' in report for chart in ("tradeoff_brier", "classifier_roc"))
