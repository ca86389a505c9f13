"""The project's scrubber: it blanks tokens and email addresses in a folder of records."""

import re
import sys
from pathlib import Path

SECRET = re.compile(r"(?<=token=)[\w-]+|[\w.+-]+@[\w-]+\.[a-z]{2,}")

if __name__ == "__main__":
    for path in Path(sys.argv[1]).glob("*.json"):
        path.write_text(SECRET.sub("[scrubbed]", path.read_text("utf-8")), "utf-8")
