import pytest

from support.data_project import DataProject


@pytest.fixture
def lab(tmp_path):
    return DataProject.create(tmp_path / "project")
