"""Fills the variables in a chat model's address and name, and finds the secrets among them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from urllib.parse import unquote, unquote_plus

from urllib3.util import Url

from evaluation_harness.errors import EvhError
from evaluation_harness.store.arms import VARIABLE, Chat
from evaluation_harness.store.chat_variables import setting_names
from evaluation_harness.store.credential_names import suggests_a_credential
from evaluation_harness.systems.secrets import looks_like_a_key
from evaluation_harness.text.phrasing import listed
from evaluation_harness.web.connections import check_url

# A gateway may take its key as a segment of the path, which an error page then repeats.
_LONG_STEP = 12


class ChatAddress:
    """A chat model's URL and name with their `${NAME}` variables filled.

    Building one raises EvhError if a variable is not set, or if the address is not a valid URL.
    """

    def __init__(self, chat: Chat, environment: Mapping[str, str]) -> None:
        values = {name: environment.get(name, "").strip() for name in chat.variables}
        if unset := [name for name, value in values.items() if not value]:
            named = f"variables {listed(unset)} are" if unset[1:] else f"variable {unset[0]} is"
            remedy = "Export a value, or write one in the project's `.env`, as NAME=value."
            raise EvhError(f"the environment {named} not set", remedy)
        base_url, self.model = (
            VARIABLE.sub(lambda found: values[found[1]], text)
            for text in (chat.base_url, chat.model)
        )
        self.url = _checked(base_url, VARIABLE.findall(chat.base_url))
        settings = setting_names(chat)
        secrets = [
            *_secrets_in(self.url),
            *(v for n, v in values.items() if suggests_a_credential(n) or n not in settings),
        ]
        self.credentials = [one for one in secrets if one not in chat.base_url]
        """The secrets that came from the environment, which no stored answer may contain."""
        steps = (self.url.path or "").split("/")
        self.secrets = secrets + [s for s in steps if len(s) >= _LONG_STEP and looks_like_a_key(s)]
        """Every value in the address that may be secret. These are kept out of all messages."""


def _checked(base_url: str, variables: list[str]) -> Url:
    try:
        return check_url(base_url)
    except EvhError as error:
        if not variables:
            raise
        problem = f"with {listed(variables)} as set here, `base_url` is not a web address"
        raise EvhError(problem, error.remedy) from None


def _secrets_in(url: Url) -> Iterator[str]:
    user, _, password = (url.auth or "").partition(":")
    found = [password, *([user] if not password or looks_like_a_key(user) else [])]
    for pair in (url.query or "").split("&"):
        name, _, value = pair.rpartition("=")
        if suggests_a_credential(name) or name in ("sig", "code") or looks_like_a_key(value):
            found.append(value)
    for secret in filter(None, found):
        yield from {secret, unquote(secret), unquote_plus(secret)}
