"""A model may be used for the first time on several threads at once.

Before pydantic 2.14, a model that is built on first use can meanwhile validate with its parent's
schema, and refuse its own keys. `make test-minimum` runs these tests on such a version.
"""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from pydantic import create_model

from evaluation_harness.store.stored import Part
from evaluation_harness.store.yamlfile import Authored

N_STEPS = 30

LIST_UNBUILT_MODELS = """
import importlib, pkgutil, pydantic, evaluation_harness

for module in pkgutil.walk_packages(evaluation_harness.__path__, "evaluation_harness."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
models = pydantic.BaseModel.__subclasses__()
for model in models:
    models += model.__subclasses__()
    if model.__module__.startswith("evaluation_harness") and not model.__pydantic_complete__:
        print(model.__module__, model.__name__)
"""


def read(model):
    return model.model_validate({"path": "a.csv"}).model_dump()


def read_on_two_threads(model, other_thread, head_start):
    """After its head start, this thread waits at each call while the other reads the model."""
    results, steps = [], count()

    def give_way(*_):
        if next(steps) >= head_start and len(results) < N_STEPS:
            results.append(other_thread.submit(read, model).result(timeout=60))

    sys.setprofile(give_way)
    try:
        results.append(read(model))
    finally:
        sys.setprofile(None)
    return results


@pytest.mark.parametrize("base", [Authored, Part])
def test_two_threads_may_share_a_models_first_use(base):
    with ThreadPoolExecutor(1) as other_thread:
        for head_start in range(N_STEPS):
            model = create_model("Query", __base__=base, path=(str, ...))
            results = read_on_two_threads(model, other_thread, head_start)
            assert results == [{"path": "a.csv"}] * len(results)


def test_every_model_is_built_on_import():
    """`defer_build` puts the building off, and so does naming a class that is defined later."""
    command = [sys.executable, "-P", "-c", LIST_UNBUILT_MODELS]
    assert subprocess.check_output(command, text=True) == ""
