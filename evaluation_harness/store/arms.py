"""`data/arms/<name>.yaml`: a system and its settings, tied to no dataset."""

from __future__ import annotations

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from evaluation_harness.store.matrix_folder import MatrixFolder
from evaluation_harness.store.matrix_schema import with_matrix
from evaluation_harness.store.yamlfile import Authored, KeyFaultError

SystemKind = Literal["callable", "http", "chat", "recorded"]
_KINDS: tuple[SystemKind, ...] = ("callable", "http", "chat", "recorded")

# A prompt is its text, so where it is kept is no part of any hash.
PROMPT_FILE_KEYS = frozenset({"prompt_file", "system_prompt_file"})

VARIABLE = re.compile(r"\$\{(\w+)\}")
CREDENTIAL_WORD = re.compile(
    r"auth|bearer|key|token|secret|pass|pwd|credential|cookie|session|signature|jwt", re.IGNORECASE
)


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
    """The file of `path.py:name`. Whether an installed module exists, only running it can tell."""
    place = reference.rpartition(":")[0]
    return place if place.endswith(".py") else None


class Http(Authored):
    url: str
    method: Annotated[_Method, _AnyCase] = "POST"
    output_path: str | None = None
    """A dotted path to the output in the JSON reply. Without it, the whole reply is the output."""
    transcript_path: str | None = None
    """A dotted path to the conversation in the reply, or `$` for the whole reply. Without
    `output_path`, its last assistant text is the output."""
    artifacts: dict[str, str] = Field(default_factory=dict)
    """Dotted paths to keep beside the output. A reply without one stops the run."""
    timeout_s: float = Field(default=30, gt=0)
    headers: dict[str, str] = Field(default_factory=dict)
    """`${NAME}` in a value is read from the environment."""

    @property
    def variables(self) -> list[str]:
        """The environment variables that the headers name."""
        return VARIABLE.findall(" ".join(self.headers.values()))

    @property
    def settings(self) -> list[str]:
        """The variables that are no credentials, as far as their names and headers tell."""
        lines = (f"{name}: {value}" for name, value in self.headers.items())
        credentials = VARIABLE.findall(" ".join(filter(CREDENTIAL_WORD.search, lines)))
        return [name for name in self.variables if name not in credentials]


class Price(Authored):
    """US dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached_input: float | None = Field(default=None, ge=0)
    """For input that the server read from its cache. By default, the price of `input`."""

    def of(
        self, tokens_in: float | None, tokens_out: float | None, tokens_cached: float = 0
    ) -> float | None:
        """The cost of one call; unknown unless both counts are known."""
        if tokens_in is None or tokens_out is None:
            return None
        cached_input = self.input if self.cached_input is None else self.cached_input
        prompt = (tokens_in - tokens_cached) * self.input + tokens_cached * cached_input
        return (prompt + tokens_out * self.output) / 1_000_000


class Chat(Authored):
    """An OpenAI-compatible chat endpoint."""

    base_url: str
    """`${NAME}` here and in `model` is read from the environment."""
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
        """The environment variables that the address and the model name."""
        return list(dict.fromkeys(VARIABLE.findall(f"{self.base_url} {self.model}")))


class ArmChat(Chat):
    """An OpenAI-compatible chat endpoint, and what an arm sends it."""

    messages: Annotated[str | None, BeforeValidator(_path_in_input)] = None
    """`input`, or a dotted path in it: a list of messages to send as the conversation.
    `system_prompt` goes before it, and `prompt` after it, if you give them."""

    @property
    def user_prompt(self) -> str | None:
        """The default prompt is not sent after a conversation."""
        is_default = self.prompt == Chat.model_fields["prompt"].default
        return None if self.messages and is_default else self.prompt


class Recorded(Authored):
    """What production did, read from a capture's outcomes."""

    capture: str
    field: str


class System(Authored):
    callable: CodeReference | None = None
    """`f(input, **params)`, sync or async."""
    http: Http | None = None
    chat: ArmChat | None = None
    recorded: Recorded | None = None
    setup: CodeReference | None = None
    """`f(**params)`, called once and untimed. The callable gets its result as `state=`."""
    timeout_s: float = Field(default=300, gt=0)
    """How long one call may take. `http` and `chat` have defaults of their own."""
    files: tuple[str, ...] = ()
    """Patterns for more files whose change makes outputs stale."""
    state: tuple[str, ...] = ()
    """Patterns for the system's own logs, caches and locks, which never make outputs stale."""
    env: tuple[str, ...] = ()
    """Environment variables whose change makes outputs stale."""
    version: str = ""
    """Change it when the system changes in a way that no file shows."""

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
    """Markdown."""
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
        """That of an arm's file, which may hold a matrix of arms."""
        return with_matrix(super().model_json_schema(*args, **options))


ARMS = MatrixFolder("arm", "arms", Arm)
