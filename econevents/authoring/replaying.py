"""Replaying a draft from its tape, in a folder that is thrown away, and comparing the two."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from econevents.authoring import outputs
from econevents.authoring.asking import Author
from econevents.authoring.containment import MB, Box
from econevents.authoring.drafting import Drafter
from econevents.authoring.plans import Design
from econevents.authoring.records import MODULE, Check, Draft, Revision
from econevents.engine.errors import CheckError, InputError

_FIELDS = ("status", "proposals", "plan_hash", "revisions", "verdict", "explanations")
_FILES = ("plan.json", MODULE, "study/effects.csv", "result.txt")


@dataclass
class _Replayer(Drafter):
    recorded: list[Revision]

    def _try(self, design: Design, revision: Revision) -> list[Check]:
        # A module that failed for using `random` need not fail in the same words twice, so the
        # next prompt is made from the words that were recorded.
        then = self.recorded[revision.number - 1]
        if all(check.ok for check in super()._try(design, revision)) != then.passed:
            raise CheckError(f"The trial of round {revision.number} has ended otherwise.")
        return then.checks


def replay(
    root: Path, draft: Draft, reference: str, author: Author, box: Box, say: Callable[[str], None]
) -> None:
    """Raise unless the tape, the user's recorded answers and new runs give this draft again."""
    if draft.status not in ("finished", "failed"):
        raise InputError(
            f"The draft in {root} is unfinished. Leave out --replay-only to resume it."
        )

    def review(step: str, _: str) -> str:
        if step not in draft.decisions:
            raise CheckError(f"The draft never came to {step}.")
        return draft.decisions[step]

    again, rounds = Draft(question=draft.question, model=draft.model), len(draft.revisions)
    with tempfile.TemporaryDirectory(prefix="econevents-") as name:
        scratch = Path(name).resolve()
        _Replayer(
            scratch, again, reference, author, box, rounds, review, say, draft.revisions
        ).run()
        differing = [field for field in _FIELDS if getattr(again, field) != getattr(draft, field)]
        differing += [
            file
            for file in _FILES
            if outputs.read(scratch / file, 256 * MB) != outputs.read(root / file, 256 * MB)
        ]
    if differing:
        raise CheckError(f"The replay differs in: {', '.join(differing)}. {again.failure}".strip())
