"""Noticing state that a scenario keeps outside the world, where no checkpoint sees it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from econevents.engine.constants import shown
from econevents.engine.errors import ScenarioError
from econevents.engine.scenario import Scenario
from econevents.engine.surroundings import Root, Surroundings

log = logging.getLogger("econevents")


class Watch:
    """Watches from when a world starts to run until its next checkpoint.

    What changes at other times is the doing of the user, or of another world.
    """

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._since: Surroundings | None = None

    def surroundings(self) -> Surroundings:
        """As they were when the world started to run, or else as they are."""
        if self._since:
            return self._since
        scenario = self._scenario
        known = scenario._surroundings
        if known is None or any(known.changes()):
            known = Surroundings(scenario.parts, scenario._types.values(), scenario._restless)
        scenario._surroundings = known
        return known

    def start(self) -> None:
        self._since = self.surroundings()

    @contextmanager
    def building(self) -> Iterator[None]:
        """A build may set up a class, which is harmless unless later steps rely on it."""
        running = self._since
        with self.checking():
            pass
        self.start()
        yield
        self._stop([root for root, _ in self.surroundings().changes()])
        if running:
            self.start()

    @contextmanager
    def checking(self) -> Iterator[dict[int, Any]]:
        """Refuse changes to classes, and warn of others. Gives what was changed in place, by id."""
        changes = list(self._since.changes()) if self._since else []
        if names := sorted({shown(root.name) for root, _ in changes if root.of_class}):
            raise ScenarioError(
                f"{', '.join(names)} changed during the run. A checkpoint does not hold what is "
                "set on a class, and every branch shares it. Keep it in a field of a part, or in "
                "a method marked @ee.derived if it is a cache."
            )
        yield {id(value): value for _, value in changes if value is not None}
        self._stop([root for root, _ in changes])

    def _stop(self, changed: list[Root]) -> None:
        self._since = None
        if names := {root.name for root in changed} - self._scenario._restless:
            self._scenario._restless |= names
            self._scenario._surroundings = None
            log.warning(
                "The scenario changed %s, which no checkpoint holds and every branch shares. "
                "That is harmless for a log or a memo. If results depend on it, forks and resumed "
                "runs are wrong: keep it in a field of a part.",
                ", ".join(sorted(map(shown, names))),
            )
