from pathlib import Path


def answer(text, **_):
    Path("read/one.txt").read_text()
    return text
