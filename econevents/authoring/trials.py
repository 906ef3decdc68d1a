"""Trying a module in the box, and turning what the child reports into checks."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from econevents.authoring import checks, outputs
from econevents.authoring.containment import Box, Ending
from econevents.authoring.masking import Raised, told
from econevents.authoring.plans import Plan
from econevents.authoring.records import MODULE, Check
from econevents.engine.files import write_file


class _Reported(BaseModel):
    name: str
    ok: bool | None = None
    error: Raised | None = None


@dataclass(frozen=True)
class Bench:
    """One module and its plan, ready to be run."""

    box: Box
    module: str
    plan: Plan
    reference: str

    def trial(self, folder: Path) -> tuple[list[Check], bytes]:
        """The checks, and what was printed, which is for no prompt."""
        outputs.remove(folder)
        try:
            found, ending = self.do("trial", folder)
            if not any(check.name == checks.RUNS and check.ok for check in found) or ending.limit:
                return found, ending.output
            more, second = self.do("replay", folder, hash_seed=1)
            return found + more, ending.output + second.output
        finally:
            outputs.remove(folder)  # its runs hold the values that the loop is not to see

    def do(
        self, job: str, folder: Path, *, times: int = 1, hash_seed: int = 0
    ) -> tuple[list[Check], Ending]:
        for name in (MODULE, "plan.json", "result.json"):
            outputs.remove(folder / name)
        write_file(folder / MODULE, self.module.encode())
        write_file(folder / "plan.json", self.plan.model_dump_json().encode())
        ending = self.box.run(job, folder, times=times, hash_seed=hash_seed)
        try:
            reported = TypeAdapter(list[_Reported]).validate_json(
                outputs.read(folder / "result.json", 100_000)
            )
        except ValueError:
            reported = []
        return self._checks(job, {each.name: each for each in reported}, ending), ending

    def _checks(self, job: str, reported: dict[str, _Reported], ending: Ending) -> list[Check]:
        """The names and the words are ours. The child gives a yes or a no, and at most an error."""
        found, names = list[Check](), checks.OF_JOB[job]
        for name in names:
            report = reported.get(name, _Reported(name=name))
            if report.error:
                detail = told(report.error, self.module, self.reference)
                return [*found, Check(name=name, ok=False, detail=detail)]
            if report.ok is None or (ending.limit and name == names[-1]):
                detail = (
                    f"It was stopped at the limit on {ending.limit}."
                    if ending.limit
                    else "Its process ended without a report. It may have run out of memory."
                )
                return [*found, Check(name=name, ok=False, detail=detail)]
            advice = "" if report.ok else checks.ADVICE.get(name, "")
            found.append(Check(name=name, ok=report.ok, detail=advice))
        return found
