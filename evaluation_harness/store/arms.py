"""The model of `data/arms/<name>.yaml`: a system and its settings, independent of any dataset."""

from __future__ import annotations

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from evaluation_harness.store.credential_names import suggests_a_credential
from evaluation_harness.store.matrix_folder import MatrixFolder
from evaluation_harness.store.matrix_schema import with_matrix
from evaluation_harness.store.yamlfile import Authored, KeyFaultError

SystemKind = Literal["callable", "http", "chat", "recorded"]
_KINDS: tuple[SystemKind, ...] = ("callable", "http", "chat", "recorded")

# A prompt is identified by its text, so the path of its file is left out of every hash.
PROMPT_FILE_KEYS = frozenset({"prompt_file", "system_prompt_file"})

VARIABLE = re.compile(r"\$\{(\w+)\}")


def _code_reference(text: str) -> str:
    place, _, name = text.rpartition(":")
    if not place or not all(part.isidentifier() for part in name.split(".")):
        raise ValueError("write it as `path/to/file.py:function`")
    return text


def _upper_case(value: object) -> object:
    return value.upper() if isinstance(value, str) else value


def _path_in_input(value: object) -> object:
    if value is not None and not (isinstance(value, str) and re.fullmatch(r"[^{}\n]+", value)):
        raise ValueError(
            "write `messages: input`, or a dotted path in the input, with no braces. "
            "Fixed text goes in `system_prompt` and `prompt`"
        )
    return value


CodeReference = Annotated[str, AfterValidator(_code_reference)]
_Method = Literal["POST", "GET", "PUT"]
_AnyCase = BeforeValidator(
    _upper_case, json_schema_input_type=_Method | Literal["post", "get", "put"]
)


def file_named_by(reference: str) -> str | None:
    """Return the file in a `path.py:name` reference, or None if the reference names a module.

    Whether an installed module exists can only be found out by importing it.
    """
    place = reference.rpartition(":")[0]
    return place if place.endswith(".py") else None


class Http(Authored):
    """An HTTP endpoint that is called for each item."""

    url: str
    method: Annotated[_Method, _AnyCase] = "POST"
    output_path: str | None = None
    """A dotted path to the output in the JSON reply. Without it, the whole reply is the output."""
    transcript_path: str | None = None
    """A dotted path to the conversation in the reply, or `$` for the whole reply.

    Without `output_path`, the conversation's last assistant text is the output.
    """
    artifacts: dict[str, str] = Field(default_factory=dict)
    """Parts of the reply to keep beside the output, each as a name and a dotted path.

    A reply that lacks one of them stops the run.
    """
    timeout_s: float = Field(default=30, gt=0)
    headers: dict[str, str] = Field(default_factory=dict)
    """The request's headers. `${NAME}` in a value is read from the environment."""

    @property
    def variables(self) -> list[str]:
        """The environment variables that the headers name."""
        return VARIABLE.findall(" ".join(self.headers.values()))

    @property
    def settings(self) -> list[str]:
        """The header variables that are not credentials, judging by their names and headers."""
        lines = (f"{name}: {value}" for name, value in self.headers.items())
        credentials = VARIABLE.findall(" ".join(filter(suggests_a_credential, lines)))
        return [name for name in self.variables if name not in credentials]


class Price(Authored):
    """A model's prices, in US dollars per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached_input: float | None = Field(default=None, ge=0)
    """The price of input that the server read from its cache. By default, the price of `input`."""

    def of(
        self, tokens_in: float | None, tokens_out: float | None, tokens_cached: float = 0
    ) -> float | None:
        """Return the cost of one call, or None unless both token counts are known."""
        if tokens_in is None or tokens_out is None:
            return None
        cached_input = self.input if self.cached_input is None else self.cached_input
        prompt = (tokens_in - tokens_cached) * self.input + tokens_cached * cached_input
        return (prompt + tokens_out * self.output) / 1_000_000


class Chat(Authored):
    """An OpenAI-compatible chat endpoint."""

    base_url: str
    """The endpoint's address. `${NAME}` here and in `model` is read from the environment."""
    model: str
    api_key_env: str | None = None
    """The name of the environment variable that holds the key."""
    prompt: str = "{input}"
    prompt_file: str | None = None
    """A file that holds `prompt`, by its path from the project's root."""
    system_prompt: str | None = None
    system_prompt_file: str | None = None
    """A file that holds `system_prompt`."""
    params: dict[str, JsonValue] = Field(default_factory=dict)
    """More keys for the request's body, such as `temperature`."""
    price_per_mtok: Price | None = None
    timeout_s: float = Field(default=120, gt=0)

    @property
    def variables(self) -> list[str]:
        """The environment variables that `base_url` and `model` refer to."""
        return list(dict.fromkeys(VARIABLE.findall(f"{self.base_url} {self.model}")))


class ArmChat(Chat):
    """An OpenAI-compatible chat endpoint, and what an arm sends it."""

    messages: Annotated[str | None, BeforeValidator(_path_in_input)] = None
    """Where the item's input holds a list of messages to send: `input`, or a dotted path in it.

    If you give them, `system_prompt` is sent before these messages and `prompt` after them.
    """

    @property
    def user_prompt(self) -> str | None:
        """The user prompt to send. None if `messages` is set and `prompt` is the default."""
        is_default = self.prompt == Chat.model_fields["prompt"].default
        return None if self.messages and is_default else self.prompt


class Recorded(Authored):
    """Replays what production did, by reading a field of a capture's outcomes."""

    capture: str
    field: str


class System(Authored):
    """What an arm calls. Give exactly one of `callable`, `http`, `chat` and `recorded`."""

    callable: CodeReference | None = None
    """A Python function, as `path/to/file.py:f`. It is called as `f(input, **params)`.

    It may be sync or async.
    """
    http: Http | None = None
    chat: ArmChat | None = None
    recorded: Recorded | None = None
    setup: CodeReference | None = None
    """A function that is called once as `f(**params)`, and is not timed.

    The callable receives its result as `state=`.
    """
    timeout_s: float = Field(default=300, gt=0)
    """How many seconds one call may take. `http` and `chat` have defaults of their own."""
    files: tuple[str, ...] = ()
    """Glob patterns for further files to watch. A change to one makes the arm's outputs stale."""
    state: tuple[str, ...] = ()
    """Glob patterns for the system's own logs, caches and locks, which never make outputs stale."""
    env: tuple[str, ...] = ()
    """Environment variables to watch. A change to one makes the arm's outputs stale."""
    version: str = ""
    """A version label. Change it when the system changes in a way that no file shows."""

    @model_validator(mode="before")
    @classmethod
    def _hand_down_timeout(cls, given: object) -> object:
        if isinstance(given, dict) and "timeout_s" in given:
            for kind in ("http", "chat"):
                if isinstance(given.get(kind), dict):
                    return {**given, kind: {"timeout_s": given["timeout_s"], **given[kind]}}
        return given

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in _KINDS) != 1:
            raise ValueError(f"give exactly one of {', '.join(_KINDS)}")
        if self.setup and not self.callable:
            raise KeyFaultError("only a `callable` takes a `setup`", "setup")
        return self

    @property
    def kind(self) -> SystemKind:
        return next(kind for kind in _KINDS if getattr(self, kind) is not None)


class Arm(Authored):
    """A candidate: a system and its settings."""

    description: str = ""
    """A description of the arm, in Markdown."""
    system: System
    params: dict[str, JsonValue] = Field(default_factory=dict)
    """Keyword arguments for a callable, or more keys for each request of `http` and `chat`."""
    replicates: int = Field(default=1, ge=1, le=1000)
    concurrency: int = Field(default=8, ge=1, le=1024)

    @property
    def prompt_files(self) -> list[str]:
        chat = self.system.chat
        return list(filter(None, [chat.system_prompt_file, chat.prompt_file])) if chat else []

    @classmethod
    def model_json_schema(cls, *args: Any, **options: Any) -> dict[str, Any]:
        """Return the JSON Schema of an arm's file, which may also hold a `matrix` of arms."""
        return with_matrix(super().model_json_schema(*args, **options))


ARMS = MatrixFolder("arm", "arms", Arm)
