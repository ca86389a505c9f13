import pytest

from support.answers import BEST, HALF, NEVER, N, answer


@pytest.fixture
def three(project):
    project.echo_items(N)
    for name, code in {"best": BEST, "half": HALF, "never": NEVER}.items():
        project.arm(name, code)
    project.evh("run --goal g")
    assert answer(project) == ("best", "established")
    return project
