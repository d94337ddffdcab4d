import shutil

import pytest
from exporting import make_run, talk

import earlex
from earlex.pipeline.demo import CORPUS


@pytest.fixture
def run(tmp_path):
    """Entries 0 and 1 start each of three utterances, and the last also has entry 2."""
    return make_run(tmp_path / "run", talk(tmp_path))


@pytest.fixture
def review(run):
    return earlex.open_review(run)


@pytest.fixture(scope="session")
def discovered(tmp_path_factory):
    options = {"encoder": "mfcc", "settings": {"rounds": 1}, "quiet": True}
    return earlex.discover(CORPUS / "corpus.tsv", tmp_path_factory.mktemp("demo"), **options)


@pytest.fixture
def demo(discovered, tmp_path):
    """A copy of a run of the default method."""
    return earlex.open_run(shutil.copytree(discovered.folder, tmp_path / "demo"))
