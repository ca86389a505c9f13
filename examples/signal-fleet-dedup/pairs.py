"""Print 100 synthetic pairs of signals as CSV. Two are duplicates if one template made both."""

import csv
import random
import sys
import uuid

TEMPLATES = (
    "Order {uuid} could not be saved",
    "Order {uuid} could not be shipped",
    "Timed out after {n} ms calling {address}",
    "Connection to {address} refused",
    "Upstream answered HTTP 503 after {n} ms",
    "Upstream answered HTTP 404 after {n} ms",
)


def signal(rng: random.Random, template: str) -> str:
    text = template.format(
        uuid=uuid.UUID(int=rng.getrandbits(128)),
        n=rng.randrange(10, 9000),
        address=f"192.0.2.{rng.randrange(1, 255)}",
    )
    return rng.choice((text, text.upper(), text.replace(" ", "  ")))


if __name__ == "__main__":
    rng, table = random.Random(1), csv.writer(sys.stdout)
    table.writerow(["first", "second", "relation"])
    for _ in range(100):
        first = rng.randrange(len(TEMPLATES))
        second = rng.choice((first, first ^ 1))
        relation = "duplicate" if first == second else "new"
        table.writerow([signal(rng, TEMPLATES[first]), signal(rng, TEMPLATES[second]), relation])
