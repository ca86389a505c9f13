import hashlib
import shutil

import pytest


@pytest.fixture
def files(project, serve):
    served = {"/a.txt": b"first", "/b.json": b'{"q": 2}'}
    url = serve(lambda request: served[request.path]).url
    lines = (f"{url}{name} {hashlib.sha256(data).hexdigest()}\n" for name, data in served.items())
    project.write("urls.txt", "".join(lines))
    return served


def test_inputs_kept_out_of_git_come_back_from_their_pins(project, files):
    project.evh("dataset-create --dataset-id d --manifest urls.txt")
    assert project.inputs("d") == {"a.txt": "first", "b.json": {"q": 2}}
    before = project.files()
    shutil.rmtree(project.root / "data/sources")
    project.evh("validate")
    project.evh("catalog")
    project.evh("dataset-materialize --dataset-id d")
    assert project.files() == before


def test_a_file_that_no_longer_has_its_pin_is_refused(project, files):
    files["/a.txt"] = b"changed"
    message = project.refused("dataset-create --dataset-id d --manifest urls.txt")
    assert "urls.txt, line 1" in message
    assert "pinned sha256" in message
