"""The model of `data/runs/<run>/system_config.json`: the settings and prompts that made a run."""

from __future__ import annotations

from pydantic import Field, JsonValue

from evaluation_harness.store.stored import Stored

SYSTEM_CONFIG = "system_config.json"


class SystemConfig(Stored):
    """A readable copy of an arm's settings and prompts at the time of a run.

    It holds no API key, no header's value, and no value of a variable in an address.
    """

    settings: dict[str, JsonValue]
    """The arm's settings from its file, without defaults, and with the text of its prompt files."""
    variables: dict[str, str] = Field(default_factory=dict)
    """The values of the environment variables in a chat model's name."""
    declared_files: dict[str, str | None] = Field(default_factory=dict)
    """The hash of each file under the arm's `files`. Files that it read are in the run's header."""
    masked: dict[str, str] = Field(default_factory=dict)
    """A hash of each setting that is not kept whole, by dotted path, so an edit can be reported."""
    prompts: dict[str, str] = Field(default_factory=dict)
    """The text of the prompt files that the system's own code uses, by path."""
