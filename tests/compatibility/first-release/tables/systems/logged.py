from pathlib import Path


def answer(text):
    with Path("calls.log").open("a") as log:
        print(text.split()[0], file=log)
    return "A"
