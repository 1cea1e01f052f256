import shutil
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

from labelwh import open_study
from labelwh.store.connection import creating
from tests.studies import small_study

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """Real public data and R's results, which live beside the checkout and are never committed."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the reference folder ../shared is absent")
    return folder


@pytest.fixture(scope="session")
def once(tmp_path_factory, worker_id):
    """Build a folder once, for all of the test run's processes."""
    root = tmp_path_factory.getbasetemp()
    root = root if worker_id == "master" else root.parent

    def built(name, build):
        with FileLock(root / f"{name}.lock"):
            if not (root / name).exists():
                (root / f"{name}.part").mkdir()
                build(root / f"{name}.part")
                (root / f"{name}.part").rename(root / name)
        return root / name

    return built


@pytest.fixture(scope="session")
def originals(once):
    def empty(folder):
        with creating(folder / "labelwh.duckdb"):
            pass

    def fitted(folder):
        shutil.copytree(once("ingested", small_study), folder, dirs_exist_ok=True)
        assert not open_study(folder).fit(jobs=1).failed

    builders = {"empty": empty, "ingested": small_study, "fitted": fitted}
    return lambda name: once(name, builders[name])


@pytest.fixture
def new_study(originals, tmp_path):
    """Opens a study with this study.toml and nothing stored."""

    def opened(settings="", name="study"):
        folder = shutil.copytree(originals("empty"), tmp_path / name)
        (folder / "study.toml").write_text(settings, encoding="utf-8")
        return open_study(folder)

    return opened


@pytest.fixture
def ingested(originals, tmp_path):
    return open_study(shutil.copytree(originals("ingested"), tmp_path / "ingested"))


@pytest.fixture
def fitted(originals, tmp_path):
    return open_study(shutil.copytree(originals("fitted"), tmp_path / "fitted"))
