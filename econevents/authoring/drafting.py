"""The stages of a draft, in order. Each skips what its record already holds, so a draft resumes."""

import difflib
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from econevents.authoring import prompts, replies, stages
from econevents.authoring.asking import DESIGN_ATTEMPTS, Author
from econevents.authoring.containment import Box
from econevents.authoring.plans import Design, with_study
from econevents.authoring.records import MODULE, Check, Draft, Revision, freeze
from econevents.authoring.studying import run_frozen_study
from econevents.authoring.trials import Bench
from econevents.authoring.verdicts import verdict_on
from econevents.engine.errors import CheckError, InputError
from econevents.engine.files import write_file
from econevents.minds.llm.settings import StoppedError

MOST_ROUNDS = 10

Review = Callable[[str, str], str]
"""Shown a step's name and its text, it gives the changes wanted, or nothing to approve."""


@dataclass
class Drafter:
    root: Path
    draft: Draft
    reference: str
    author: Author
    box: Box
    rounds: int
    review: Review
    say: Callable[[str], None]

    def run(self) -> None:
        """Go as far as it can. The record's `status` and `failure` say how that ended."""
        try:
            with FileLock(self.root / ".lock", timeout=0):
                self._run()
        except Timeout:
            raise InputError(f"Another process is drafting in {self.root}. Wait for it.") from None

    def _run(self) -> None:
        draft = self.draft
        draft.status, draft.failure = "running", ""
        for untried in (each for each in draft.revisions if not each.checks):
            # It was approved to run as the last command contained it, which may no longer hold.
            if draft.decisions.get(step := f"module {untried.number}") == "":
                del draft.decisions[step]
        self._save()
        write_file(self.root / "reference.md", self.reference.encode())
        try:
            design = self._design()
            freeze(self.root, draft, design.plan)
            revision = self._module(design)
            self._explain(design, revision, self._study(design, revision))
            draft.status = "finished"
        except CheckError as error:
            draft.status, draft.failure = "failed", str(error)
        except (StoppedError, KeyboardInterrupt) as stop:
            draft.failure = str(stop)
        finally:
            draft.status = "stopped" if draft.status == "running" else draft.status
            self._save()

    def _save(self) -> None:
        self.draft.llm = self.author.tape.usage()
        self.draft.save(self.root)

    def _ask(self, step: str, messages: prompts.Messages) -> str:
        self._save()
        self.say(f"Asking {self.author.model} for {step}.")
        return self.author.ask(step, messages)

    def _approved(self, step: str, text: str) -> bool:
        if step not in self.draft.decisions:
            self._save()
            self.draft.decisions[step] = self.review(step, text)
            self._save()
        return not self.draft.decisions[step]

    def _requests(self, *stages: str) -> list[str]:
        decisions = self.draft.decisions.items()
        return [text for step, text in decisions if text and step.split()[0] in stages]

    def _design(self) -> Design:
        proposals, number, invalid = self.draft.proposals, 0, 0
        while invalid < DESIGN_ATTEMPTS:
            number += 1
            step = f"design {number}"
            if len(proposals) < number:
                asked = prompts.designing(self.draft.question, proposals, self._requests("design"))
                proposals.append(replies.proposal_in(self._ask(step, asked)))
            design = proposals[number - 1].design
            if design and self._approved(step, stages.design_text(design)):
                return design
            invalid = 0 if design else invalid + 1
        raise CheckError(
            f"The model gave no valid design in {DESIGN_ATTEMPTS} attempts. Try another model, or "
            f"a higher --max-tokens, with another --out. The last problem: {proposals[-1].problem}"
        )

    def _module(self, design: Design) -> Revision:
        revisions = self.draft.revisions
        rounds = max(self.rounds, len(revisions))
        for number in range(1, rounds + 1):
            self.draft.stage = "module"
            if len(revisions) < number:
                revisions.append(self._revise(design, number))
            revision = revisions[number - 1]
            if revision.code and self._approved(f"module {number}", stages.module_text(revision)):
                self.draft.stage = "trial"
                if not revision.checks:
                    revision.checks = self._try(design, revision)
                    self.say(stages.trial_text(revision))
                ready = stages.study_text(design.plan)
                if revision.passed and self._approved(f"study {number}", ready):
                    return revision
        more = f" A higher --rounds, up to {MOST_ROUNDS}, continues it." * (rounds < MOST_ROUNDS)
        raise CheckError(
            f"No module was accepted by round {rounds}, so the study was not run.{more}"
        )

    def _revise(self, design: Design, number: int) -> Revision:
        earlier, requests = self.draft.revisions, self._requests("module", "study")
        asked = prompts.programming(self.reference, design, earlier, requests)
        reason, code, problem = replies.module_in(self._ask(f"module {number}", asked))
        revision = Revision(number=number, reason=reason, code=code, diff="")
        if problem:
            revision.checks = [Check(name="the reply holds a module", ok=False, detail=problem)]
            self.say(stages.trial_text(revision))
        else:
            last = next((each.code for each in reversed(earlier) if each.code), "")
            before, after = last.splitlines(keepends=True), code.splitlines(keepends=True)
            revision.diff = "".join(difflib.unified_diff(before, after, MODULE, MODULE))
            self._keep(revision, MODULE, with_study(code, design.plan).encode())
            self._keep(revision, "changes.diff", revision.diff.encode())
        self._keep(revision, "reason.txt", reason.encode())
        return revision

    def _keep(self, revision: Revision, name: str, data: bytes) -> None:
        write_file(self.root / "rounds" / f"{revision.number:02}" / name, data)

    def _bench(self, design: Design, revision: Revision) -> Bench:
        self.draft.containment = self.box.statement()
        self._save()
        return Bench(self.box, with_study(revision.code, design.plan), design.plan, self.reference)

    def _try(self, design: Design, revision: Revision) -> list[Check]:
        checks, output = self._bench(design, revision).trial(self.root / ".trial")
        if output:
            self._keep(revision, "output.txt", output)
        return checks

    def _study(self, design: Design, revision: Revision) -> str:
        self.draft.stage = "study"
        if self.draft.verdict is None:
            bench = self._bench(design, revision)
            write_file(self.root / MODULE, bench.module.encode())
            self.say("Running the study.")
            self.draft.verdict = verdict_on(run_frozen_study(bench, self.root), design.plan)
        return self.draft.verdict.text

    def _explain(self, design: Design, revision: Revision, verdict: str) -> None:
        draft = self.draft
        draft.stage = "explanation"
        for number in count(1):
            step, earlier = f"explanation {number}", draft.explanations
            if len(earlier) < number:
                requests = self._requests("explanation")
                asked = prompts.explaining(
                    draft.question, design, revision.code, verdict, earlier, requests
                )
                earlier.append(self._ask(step, asked).strip())
            text = stages.result_text(verdict, draft.model, earlier[number - 1])
            if self._approved(step, text):
                write_file(self.root / "result.txt", f"{draft.question}\n\n{text}\n".encode())
                return
