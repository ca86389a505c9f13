"""A synthetic arm that is wrong on the first few items, and logs each call."""

import os
import signal
from pathlib import Path

from evaluation_harness import Result


def answer(text, wrong):
    with Path("calls.log").open("a") as log:
        print(text, file=log)
    if os.environ.get("KILL_AT") == text:
        os.kill(os.getpid(), signal.SIGKILL)
    return Result("no" if int(text[1:]) < wrong else "yes", cost_usd=0.01)
