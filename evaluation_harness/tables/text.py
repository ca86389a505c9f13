"""Read a file's bytes or lines, gzipped or not, and enforce the limits on size."""

from __future__ import annotations

import gzip
import io
import re
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from evaluation_harness import limits
from evaluation_harness.errors import EvhError

# Deflate's best compression ratio. A file too small to pass the limit at it is not measured.
_BEST_RATIO = 1032
# Text that is converted for Windows twice ends its lines in CR CR LF.
_LINE_BREAK = re.compile(r"\r\r?\n|\r")


def with_line_feeds(text: str) -> str:
    """Convert every line break to LF, so that text is the same whichever system saved it."""
    return _LINE_BREAK.sub("\n", text)


def suffix_of(path: Path) -> str:
    """Return the lower-case extension without `.gz`: `.csv` for both `a.CSV` and `a.csv.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_bytes(path: Path, file: str) -> Iterator[io.BufferedReader | gzip.GzipFile]:
    """Open a file for reading bytes, unpacking it if gzipped. `file` is its name in messages."""
    try:
        if path.suffix.lower() != ".gz":
            with path.open("rb") as plain:
                yield plain
            return
        with gzip.GzipFile(path) as packed:
            if path.stat().st_size * _BEST_RATIO > limits.MAX_UNPACKED_BYTES:
                check_unpacked_size(packed.seek(limits.MAX_UNPACKED_BYTES + 1), file)
                packed.rewind()
            yield packed
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise EvhError(
            "this is not a whole gzip file", "Download or pack it again.", file=file
        ) from None
    except FileNotFoundError:
        raise EvhError("there is no such file", "Check the path.", file=file) from None
    except OSError as error:
        raise EvhError(f"this cannot be read: {error.strerror}", file=file) from None


def check_unpacked_size(size: int, file: str) -> None:
    if size > limits.MAX_UNPACKED_BYTES:
        raise EvhError(
            f"unpacked, this is over the limit of {limits.MAX_UNPACKED_BYTES // limits.MIB:,} MiB",
            "Split it into smaller files.",
            file=file,
        )


def record_too_large(file: str, line: int, remedy: str = "Shorten or remove it.") -> EvhError:
    most = limits.MAX_RECORD_BYTES // limits.MIB
    return EvhError(f"this record is over the limit of {most} MiB", remedy, file=file, line=line)


def text_lines(
    path: Path, file: str, encoding: str | None, *, whole_array: bool = False
) -> Generator[tuple[int, str]]:
    """Yield a file's lines with their numbers, keeping the line endings.

    Only CR and LF end a line. U+2028 and similar characters are text.

    With `whole_array`, a file that starts with `[` is yielded in one piece, since its lines are not
    its records: a JSON array of any size may be written on one line.
    """
    most = limits.MAX_RECORD_BYTES
    surely_fits = most // 4
    number = 0
    with open_bytes(path, file) as data:
        try:
            text = io.TextIOWrapper(data, encoding or "utf-8", newline="")
        except LookupError:
            raise EvhError(
                f"`{encoding}` is not a text encoding", "Use a name such as utf-8 or cp1252."
            ) from None
        try:
            for number, line in enumerate(iter(partial(text.readline, most + 3), ""), 1):
                if whole_array and (start := line.removeprefix("\ufeff").lstrip()):
                    whole_array = False
                    if start.startswith("["):
                        yield number, start + text.read()
                        return
                if len(line) > surely_fits and len(line.encode()) > most + 2:
                    raise record_too_large(file, number)
                yield number, line.removeprefix("\ufeff")
        except UnicodeError as error:
            # Decoding runs a block ahead of the lines that were handed out.
            ahead = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            raise EvhError(
                f"this is not {encoding or 'UTF-8'} text",
                "Save it as UTF-8 (in Excel, `CSV UTF-8`), or name its encoding.",
                file=file,
                line=number + 1 + ahead.count(b"\n"),
            ) from None
