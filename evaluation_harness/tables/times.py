"""Parse dates and times in the formats that exports and people use, refusing ambiguous ones."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NUMBER = re.compile(r"-?\d{1,20}(\.\d+)?([eE]\+?\d{1,2})?")
_YEAR, _MONTH = r"(?P<year>(?:19|20)\d\d)", r"(?P<month>0[1-9]|1[0-2])"
_YEAR_AND_MONTH = re.compile(rf"{_YEAR}(?P<mark>[-/]?){_MONTH}(\.0)?")
_COMPACT = re.compile(
    rf"(?P<day>{_YEAR}{_MONTH}\d\d)"
    r"([-_T ]?(?P<clock>\d{4}|\d{6})((?<=\d{6})[.,]?(?P<part>\d{3}|\d{6}|\d{9}))?)??"
    r"(\.0)? ?(?P<zone>Z|[-+]\d\d:?\d\d)?"
)
# Ten digits that could be a day and an hour are also the seconds to a time after 2030.
_DAY_AND_HOUR = re.compile(
    r"(?=19|2)(\d{4}|\d\d)(0[1-9]|1[0-2])[0-3]\d[0-2]\d([0-5]\d)?(?<=^\d{10})"
)
_CUT_BY_SPREADSHEET = re.compile(r"\d\.\d{1,5}E\+\d\d")
_CLOCK = re.compile(
    r"(?:(?<=\d)t|\bat |\b)(?P<hour>\d{1,2}):(?P<minute>\d\d)"
    r"(:(?P<second>\d\d)([.,](?P<part>\d+))?)?"
    r" ?((?P<half>[ap])\.?m\b\.?)? ?(?P<zone>[a-z]{1,5}(?![a-z]))?"
    r" ?((?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?\b)?( \([a-z ]+\))?"
)
_WORDS = re.compile(r"\d+(?:st|nd|rd|th)?|[^\W\d]+")
MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
# The zone names of RFC 2822. Others, such as IST, mean different things in different places.
_ZONES = {"edt": -4, "est": -5, "cdt": -5, "cst": -6, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8}
_ZONES |= dict.fromkeys(["z", "ut", "utc", "gmt"], 0)
_WRITE_ISO = "Write a time such as 2024-01-31 or 2024-01-31T09:30:00Z, or give `date_format`."
_DIGITS_UNCLEAR = (
    "These digits could be read in several ways. Give `date_format`, such as %Y%m%d%H or %d%m%Y, "
    "or write the time as 2024-01-31T09:30:00Z."
)
_LONGEST = 100


class _UnclearError(ValueError):
    """A parsing error whose message is more specific than the general advice on formats."""


def parse_time(value: object, date_format: str | None = None) -> datetime:
    """Parse a value as a time in UTC. A time with no zone is taken to be in UTC.

    `date_format` is a `strptime` pattern. Text that does not match it is still read if it is ISO
    8601.
    """
    text = str(value).strip()
    try:
        moment = _formatted(text, date_format) if date_format else _recognised(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except _UnclearError:
        raise
    except (ValueError, OverflowError):
        raise ValueError(_WRITE_ISO) from None


def _formatted(text: str, date_format: str) -> datetime:
    with suppress(ValueError, re.error):
        return datetime.strptime(text, date_format)
    if not _NUMBER.fullmatch(text):
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    raise _UnclearError(f"Write the time as `date_format` has it, {date_format}, or change that.")


def _recognised(text: str) -> datetime:
    if compact := _COMPACT.fullmatch(text):
        with suppress(ValueError):
            return _from_compact(compact)
    if month := _YEAR_AND_MONTH.fullmatch(text):
        if not month["mark"] and 1 <= int(month["year"][2:]) <= 12:
            raise _UnclearError(_DIGITS_UNCLEAR)  # 201203 is also 3 December 2020.
        return datetime(int(month["year"]), int(month["month"]), 1)
    if _NUMBER.fullmatch(text):
        return _from_epoch(text)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        if len(text) > _LONGEST:
            raise
    text = " ".join(text.lower().split())
    if clock := _CLOCK.search(text):
        return _at(_day(f"{text[: clock.start()]} {text[clock.end() :]}"), clock)
    return _day(text)


def _from_compact(found: re.Match[str]) -> datetime:
    clock = found["clock"] or "0000"
    if len(found["part"] or "") > 3 and found[0].isdigit():
        raise ValueError  # So long a run of digits is a count of nanoseconds.
    part = f".{found['part']}" if found["part"] else ""
    return datetime.fromisoformat(f"{found['day']}T{clock}{part}{found['zone'] or ''}")


def _from_epoch(text: str) -> datetime:
    number = float(text)
    if 1900 <= number < 100_000:
        raise _UnclearError(
            "This looks like a year or a spreadsheet's day number. "
            "Format the column as dates such as 2024-01-31."
        )
    if _CUT_BY_SPREADSHEET.fullmatch(text):
        raise _UnclearError("A spreadsheet has cut this number's digits. Export the time as text.")
    # 1e11 seconds is the year 5138, and 1e11 milliseconds is 1973: the units cannot be confused.
    per_second = next((unit for unit in (1, 1e3, 1e6) if abs(number) < 1e11 * unit), 1e9)
    moment = _EPOCH + timedelta(seconds=number / per_second)
    # Outside these years the digits are far likelier a date, such as 31012024, than a count.
    first_year = 1974 if per_second == 1 else 2001
    if number >= 1900 and (not first_year <= moment.year < 2100 or _DAY_AND_HOUR.fullmatch(text)):
        raise _UnclearError(_DIGITS_UNCLEAR)
    return moment


def _day(text: str) -> datetime:
    numbers, months = [], []
    for word in _WORDS.findall(text):
        if word[0].isdigit():
            numbers.append(word.rstrip("stndrh"))
        elif named := [n for n, month in enumerate(MONTHS, 1) if _is_short_for(word, month)]:
            months += named
        elif word != "of" and not any(_is_short_for(word, day) for day in DAYS):
            raise ValueError
    if len(numbers) + len(months) != 3 or len(months) > 1:
        raise ValueError
    if len(numbers[0]) == 4:
        year, month, day = map(int, [numbers[0], *months, *numbers[1:]])
    elif len(numbers[-1]) != 4:
        raise _UnclearError("Write the year in four digits, or give `date_format`.")
    else:
        year, month, day = map(int, [numbers[-1], *months, *numbers[:-1]])
        if not months and month != day and max(month, day) <= 12:
            raise _UnclearError(
                "The day and the month could be either way round. Give `date_format`, such as "
                "%d/%m/%Y or %m/%d/%Y, or write the date as 2024-01-31."
            )
        if month > 12:
            month, day = day, month
    return datetime(year, month, day)


def _is_short_for(word: str, name: str) -> bool:
    return len(word) >= 3 and name.startswith(word)


def _at(day: datetime, clock: re.Match[str]) -> datetime:
    hour = int(clock["hour"])
    if clock["half"] and hour <= 12:
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    if clock["sign"]:
        ahead = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        offset = ahead if clock["sign"] == "+" else -ahead
    elif (zone := clock["zone"] or "utc") in _ZONES:
        offset = timedelta(hours=_ZONES[zone])
    else:
        raise _UnclearError("Write the time zone as an offset, such as +01:00, and not by name.")
    return day.replace(
        hour=hour,
        minute=int(clock["minute"]),
        second=int(clock["second"] or 0),
        microsecond=int((clock["part"] or "")[:6].ljust(6, "0")),
        tzinfo=timezone(offset),
    )
