import pytest

from support.racers import RACE, field


@pytest.fixture
def raced(project):
    field(project).evh(RACE)
    project.calls()
    return project
