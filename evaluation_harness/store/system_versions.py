"""Computes an arm's current version, and says whether a run is stale. It runs no user code."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property, partial
from itertools import chain, islice, product
from typing import Any

from pydantic import JsonValue

from evaluation_harness.environment import setting
from evaluation_harness.store.arms import PROMPT_FILE_KEYS, Arm, Chat, System
from evaluation_harness.store.captures import capture_chain
from evaluation_harness.store.chat_variables import hashes_of_settings
from evaluation_harness.store.content import is_materialized, read_inputs, read_system_config
from evaluation_harness.store.datasets import dataset_exists, read_dataset
from evaluation_harness.store.fingerprints import FileHashes
from evaluation_harness.store.first_release import is_wrong_row, request_fault, without_escapes
from evaluation_harness.store.hashing import digest
from evaluation_harness.store.project_files import declared_files, entry_files, is_state, matching
from evaluation_harness.store.rows import OutputRow
from evaluation_harness.store.runs import Run, SystemVersion, read_output_bytes
from evaluation_harness.text.phrasing import count, listed

_ARM_CHANGED = "its arm has changed"
_PROMPTS = {"system_prompt": "system prompt", "prompt": "prompt"}
_MOST_MIXTURES = 1024


class ArmToday:
    """An arm as it currently is, given its file, the project's other files and the environment.

    Each method that compares it with a run returns what has changed, in words that are safe to
    publish, or None if nothing has.
    """

    def __init__(self, hashes: FileHashes, arm: Arm) -> None:
        self.arm, self._hashes, self._project = arm, hashes, hashes.project
        self._inputs = cache(self._read_inputs)

    @cached_property
    def version(self) -> SystemVersion:
        """The arm's version before it runs. A run adds the files that it turns out to use."""
        arm, system, hashes = self.arm, self.arm.system, self._hashes
        price = system.chat and system.chat.price_per_mtok
        prices = price and list(price.model_dump(exclude_none=True).values())
        return SystemVersion(
            kind=system.kind,
            version=system.version,
            sha256=self._digest_with(self._declared_inputs),
            settings_sha256=digest([arm.replicates, prices]),
            files={path: hashes.of(path) for path in entry_files(self._project, system)},
            env=self._variables(),
        )

    @property
    def declared_hashes(self) -> dict[str, str | None]:
        """The hash of each file that the patterns under `files` match."""
        return {path: self._hashes.of(path) for path in self._declared_inputs}

    def change_to_run(self, run: Run) -> str | None:
        """Return why a run is stale, even if its outputs can still be reused."""
        if run.system is None:
            return self._change_since_import(run.imported_as)
        if change := self.change_to_outputs(run):
            return (change == _ARM_CHANGED and self._change_to_prompts(run)) or change
        if run.system.settings_sha256 != self.version.settings_sha256:
            return _ARM_CHANGED
        if n_wrong := self._count_wrong_rows(run):
            return f"an earlier evh may have stored {count(n_wrong, 'answer')} wrongly"
        return None

    def change_to_outputs(self, run: Run) -> str | None:
        """Return why the outputs of a run that called the arm cannot be reused."""
        assert run.system is not None
        if run.format > 1:
            return self._change_since(run.system)
        return self._change_to_files(run.system) or self._change_since_first_release(
            run.system, run.dataset
        )

    def is_sound(self, run: Run, row: OutputRow) -> bool:
        """Return whether a row of the run holds a successful answer, exactly as the arm gave it."""
        return row["status"] == "OK" and (run.format > 1 or not is_wrong_row(self.arm, row))

    def _change_since_import(self, then: SystemVersion | None) -> str | None:
        if then is None:
            return "it was imported with no record of the arm that has its name"
        return self._change_since(then) and "its arm has changed since it was imported"

    def _change_since(self, then: SystemVersion) -> str | None:
        if change := self._change_to_files(then):
            return change
        # A run made before the arm had a `state` key hashed everything under `files`.
        is_same = then.sha256 == self.version.sha256 or then.sha256 == self._digest_with(
            chain(*self._declared_files)
        )
        if not is_same or self.version.files.keys() - then.files.keys():
            return _ARM_CHANGED
        today = self.version.env
        changed = [name for name in today if then.env.get(name, today[name]) != today[name]]
        if unset := [name for name in changed if today[name] is None]:
            return f"it ran with {_variables_named(unset)} set, unlike here"
        return f"it ran with another value of {_variables_named(changed)}" if changed else None

    def _change_to_prompts(self, run: Run) -> str | None:
        """Say which prompts have changed, if they are the only change to the arm since the run.

        This is checked by putting the prompts that the run kept into the current arm.
        """
        chat = self.arm.system.chat
        kept = read_system_config(self._project, run) if chat else None
        if not (chat and kept and run.system):
            return None
        then: Any = kept.settings
        then = then.get("system", {}).get("chat") or {}
        prompts = {key: then.get(key, Chat.model_fields[key].default) for key in _PROMPTS}
        system = self.arm.system.model_copy(update={"chat": chat.model_copy(update=prompts)})
        as_then = ArmToday(self._hashes, self.arm.model_copy(update={"system": system}))
        if as_then.version.sha256 != run.system.sha256:
            return None
        changed = [words for key, words in _PROMPTS.items() if prompts[key] != getattr(chat, key)]
        return (
            f"its {listed(changed)} {'have' if changed[1:] else 'has'} changed" if changed else None
        )

    def _change_to_files(self, then: SystemVersion) -> str | None:
        if not all(self._declared_files):
            return "a pattern under its `files` matches no file"
        if changed := self._hashes.changed(then.files, self.arm.system.state):
            have = "has" if len(changed) == 1 else "have"
            return f"{count(len(changed), 'file')} that it used {have} changed"
        return None

    def _variables(self) -> dict[str, str | None]:
        """Return the hash of each environment variable that configures the arm.

        An arm cannot be called without a variable that it names as `${NAME}`. So if one is not set
        here, as on a machine that only builds the catalog, it is unknown and is left out. For a
        variable under `env`, being unset counts as a value.
        """
        system = self.arm.system
        in_headers = [n for n in (system.http.settings if system.http else ()) if setting(n)]
        values = {name: setting(name) for name in (*in_headers, *system.env)}
        hashes = {n: None if v is None else digest([n, ascii(v)]) for n, v in values.items()}
        return {**(hashes_of_settings(system.chat) if system.chat else {}), **hashes}

    def _digest_with(self, paths: Iterable[str]) -> str:
        system = self.arm.system
        params = [_in_order(self.arm.params), _in_order(system.chat.params if system.chat else {})]
        files = {path: self._hashes.of(path) for path in paths}
        return digest([_definition(system), params, files, self._records])

    @cached_property
    def _declared_inputs(self) -> list[str]:
        return [p for p in chain(*self._declared_files) if not is_state(p, self.arm.system.state)]

    @cached_property
    def _declared_files(self) -> list[list[str]]:
        return [declared_files(self._project, pattern) for pattern in self.arm.system.files]

    @cached_property
    def _records(self) -> list[str]:
        recorded = self.arm.system.recorded
        chain = capture_chain(self._project, recorded.capture) if recorded else []
        return [record.sha256 for capture in chain for record in capture.records]

    def _change_since_first_release(self, then: SystemVersion, dataset: str) -> str | None:
        """Return what has changed since a format 1 run, by hashing as the first release did.

        That release sorted every key, hashed line ends, and did not look inside folders.
        """
        system = self.arm.system
        paths = {path for one in system.files for path in matching(self._project, one)}
        matched = sorted(path for path in paths if self._hashes.of(path))

        def is_what_ran(written: System) -> bool:
            parts = (_definition(written), self.arm.params)
            possible = ([*parts, files, self._records] for files in self._spellings(matched))
            return then.sha256 in map(digest, possible)

        as_then = next(filter(is_what_ran, (system, without_escapes(system))), None)
        if as_then is None:
            renamed = system.model_copy(update={"version": then.version})
            if _is_same_number(system.version, then.version) and is_what_ran(renamed):
                read = f"an earlier evh read its `version` as {then.version}"
                return f'{read} (write "{then.version}" there to keep the run, with no call)'
            return _ARM_CHANGED
        if self.version.files.keys() - then.files.keys():
            return "an earlier evh did not record its code"
        if set(self._declared_inputs) - {*then.files, *matched}:
            return "an earlier evh did not follow a folder under its `files`"
        return request_fault(self.arm, partial(self._inputs, dataset), as_then.chat)

    def _count_wrong_rows(self, run: Run) -> int:
        system = self.arm.system
        if run.format > 1 or run.outputs_sha256 is None or not (system.chat or system.http):
            return 0
        lines = read_output_bytes(self._project, run).splitlines()
        suspects = (line for line in lines if b"[redacted]" in line or b'"finish_reason"' in line)
        return sum(is_wrong_row(self.arm, json.loads(line)) for line in suspects)

    def _read_inputs(self, name: str) -> list[JsonValue]:
        """Return a dataset's inputs, or [] if it is gone or its inputs are not on this machine."""
        project = self._project
        dataset = read_dataset(project, name) if dataset_exists(project, name) else None
        return (
            read_inputs(project, dataset) if dataset and is_materialized(project, dataset) else []
        )

    def _spellings(self, paths: list[str]) -> Iterator[dict[str, str]]:
        """Yield the files' hashes for each choice of line ends: first all alike, and then mixed."""
        spellings = [self._hashes.spellings(path) for path in paths]
        mixed = islice(product(*map(dict.fromkeys, spellings)), _MOST_MIXTURES)
        for hashes in (*zip(*spellings, strict=True), *mixed):
            yield dict(zip(paths, hashes, strict=True))


def _definition(system: System) -> dict[str, Any]:
    # Leaving defaults out lets a later release add an option without making every run stale.
    return system.model_dump(
        mode="json",
        exclude_defaults=True,
        exclude={
            "timeout_s": True,
            "state": True,
            "http": {"timeout_s"},
            "chat": {"timeout_s", "api_key_env", "price_per_mtok", *PROMPT_FILE_KEYS},
        },
    )


def _is_same_number(one: str, other: str) -> bool:
    try:
        return float(one) == float(other)
    except ValueError:
        return False


def _in_order(params: Mapping[str, JsonValue]) -> dict[str, str]:
    """Encode each param's value as JSON text, so that a hash depends on the key order inside it.

    That order matters, as in a schema. The order of the params themselves does not.
    """
    return {name: json.dumps(value) for name, value in params.items()}


def _variables_named(names: list[str]) -> str:
    return f"the variable{'s' * (len(names) > 1)} {listed(f'`{name}`' for name in names)}"
