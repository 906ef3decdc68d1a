"""What `--set`, `--map`, `--params` and `--series` give a command that makes many runs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from econevents.cli import options
from econevents.cli.configuration import Configuration
from econevents.cli.series import typed_series
from econevents.engine.errors import InputError
from econevents.engine.scenario import Scenario


@dataclass(frozen=True)
class Settings:
    scenario: Scenario
    values: dict[str, Any]
    """Parameters, or the series that they follow."""
    file: Configuration

    @classmethod
    def read(
        cls,
        scenario: Scenario,
        settings: Sequence[str] | None,
        source: str | None,
        params: Path | None,
        series: Sequence[str] | None,
        private: Collection[str] | None,
        vary: Sequence[str] | None,
    ) -> Self:
        typed = options.assignments(settings, source)
        varied = [text.partition("=")[0].strip() for text in vary or ()]
        for name in sorted(typed.keys() & varied):
            raise InputError(f"{name} is given by both --set and --vary. Give it one of them.")
        file = Configuration.read(params, scenario, overridden=typed)
        file.check_private(private or ())
        values = file.values | options.parameters(scenario, typed)
        followed = file.series | typed_series(series, scenario)
        # The build takes a parameter's own value, so one may be given beside its series.
        own = {key: values[key] for key in followed.keys() & values.keys()}
        return cls(scenario.extend(**own) if own else scenario, values | followed, file)
