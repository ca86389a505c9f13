import os
from pathlib import Path

import pytest
from hypothesis import settings

from support.workspace import REPOSITORY, Workspace

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture
def workspace(tmp_path):
    return Workspace.create(tmp_path / "project")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets, which is not part of the repository."""
    folder = Path(os.environ.get("EVH_TEST_DATA", REPOSITORY.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public data is absent: set EVH_TEST_DATA to its folder")
    return folder
