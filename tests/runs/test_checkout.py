from evaluation_harness.runs.checkout import is_unreadable_checkout
from evaluation_harness.store.project import Project
from support.workspace import shell


def test_a_repository_that_git_refuses_is_told_from_no_repository(project):
    opened = Project.at(project.root)
    assert not is_unreadable_checkout(opened)
    shell("git init -q", project.root)
    assert not is_unreadable_checkout(opened)
    project.write(".git/config", "[broken")
    assert is_unreadable_checkout(opened)
