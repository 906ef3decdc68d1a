"""`draft`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from econevents.authoring import stages
from econevents.authoring.asking import Author
from econevents.authoring.containment import Box, Limits
from econevents.authoring.drafting import MOST_ROUNDS, Drafter
from econevents.authoring.plans import STUDY
from econevents.authoring.questions import EXAMPLES
from econevents.authoring.records import MODULE, Draft, read_draft
from econevents.authoring.reference import reference
from econevents.authoring.replaying import replay
from econevents.cli.llm import (
    ApiBase,
    BudgetUsd,
    DryRun,
    LlmOptions,
    MaxCalls,
    Price,
    Timeout,
    estimate_answer,
)
from econevents.cli.options import flag, option
from econevents.cli.output import Answer, Json, dollars, warn
from econevents.engine.errors import InputError, unknown
from econevents.minds.llm.client import litellm
from econevents.minds.llm.settings import StoppedError
from econevents.runs.tape import Tape


def draft(
    question: Annotated[str, typer.Argument(help="In plain words, or an example's name.")] = "",
    out: Annotated[Path | None, option("DIR", "A new folder, or this draft's own.")] = None,
    model: Annotated[str | None, option("M", "The LiteLLM model that writes it.")] = None,
    examples: Annotated[bool, flag("--examples", "List the example questions.")] = False,
    yes: Annotated[bool, flag("--yes", "Approve every stage.")] = False,
    allow_unconfined: Annotated[
        bool, flag("--allow-unconfined", "Run unread code even if bubblewrap does not work.")
    ] = False,
    rounds: Annotated[int, option("N", "The most modules to try.")] = MOST_ROUNDS,
    max_tokens: Annotated[int, option("N", "The longest reply.")] = 4000,
    time_limit: Annotated[float, option("SECONDS", "For a trial, or a seed.")] = Limits.time_s,
    memory_mb: Annotated[int, option("N", "For the generated code.")] = Limits.memory_mb,
    api_base: ApiBase = None,
    budget_usd: BudgetUsd = None,
    max_calls: MaxCalls = None,
    price: Price = None,
    timeout: Timeout = 600,
    dry_run: DryRun = False,
    replay_only: Annotated[bool, flag("--replay-only", "Check it against its tape.")] = False,
    as_json: Json = False,
) -> Answer:
    """Have a model design, write and mend a scenario for a question, and run its study."""
    if examples:
        listed = "\n\n".join(f"{name}\n  {text}" for name, text in EXAMPLES.items())
        return Answer({"examples": EXAMPLES}, listed)
    if out is None:
        raise InputError("A draft needs a folder. Give one as --out DIR.")
    if not 1 <= rounds <= MOST_ROUNDS:
        raise InputError(f"--rounds {rounds} cannot be used: give 1 to {MOST_ROUNDS}.")
    if max_tokens < 1:
        raise InputError(f"--max-tokens {max_tokens} cannot be used: it must be 1 or more.")
    root, limits = out.resolve(), Limits(time_limit, memory_mb)
    record = _record(root, question.strip(), model, replay_only)
    llm = LlmOptions(
        api_base=api_base,
        budget_usd=budget_usd,
        max_calls=max_calls,
        price=price,
        timeout=timeout,
        replay_only=replay_only,
    ).access(record.llm_access)
    author = Author(record.model, llm, Tape(root), max_tokens)
    # Kept with the draft, so that its prompts stay the same when the docstrings change.
    kept = root / "reference.md"
    manual = (
        kept.read_text(encoding="utf-8")
        if kept.is_file()
        else reference(_example_name(record.question))
    )
    if dry_run:
        return estimate_answer(author.estimate(record.question, manual, rounds))
    # A module that has passed was approved to run as an earlier command contained it.
    is_half_run = record.status != "finished" and any(each.passed for each in record.revisions)
    box = _box(limits, unread=(yes or replay_only or is_half_run) and not allow_unconfined)
    if replay_only:
        replay(root, record, manual, author, box, warn)
    else:
        if not llm.replay_only:
            record.llm_access = llm.access()
            litellm()  # so that a missing extra leaves no folder behind
        root.mkdir(parents=True, exist_ok=True)
        Drafter(root, record, manual, author, box, rounds, _approve if yes else _ask, warn).run()
    return _summary(out, record, replayed=replay_only)


def _example_name(question: str) -> str:
    return next((name for name, text in EXAMPLES.items() if text == question), "")


def _record(root: Path, question: str, model: str | None, replay_only: bool) -> Draft:
    if question.isascii() and question.isidentifier() and question not in EXAMPLES:
        raise unknown("example", question, EXAMPLES)
    question = EXAMPLES.get(question, question)
    if earlier := read_draft(root):
        # Until a reply has been bought, a wrong name of a model can be mended in place.
        if not earlier.proposals and model:
            earlier.model = model
        if question not in ("", earlier.question) or model not in (None, earlier.model):
            raise InputError(
                f"{root} holds a draft of another question, or by another model. Repeat the first "
                "command to resume it, or choose another --out."
            )
        return earlier
    if replay_only:
        raise InputError(f"{root} holds no draft to replay. Check --out.")
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise InputError(
            f"{root} is in use, and nothing is ever overwritten. Choose another --out."
        )
    if not question or not model:
        raise InputError(
            'A draft needs a question and a model: draft "QUESTION" --model M --out DIR. '
            "`econevents draft --examples` lists some questions."
        )
    return Draft(question=question, model=model)


def _box(limits: Limits, *, unread: bool) -> Box:
    box = Box.here(limits)
    warn("\n  ".join(["How the generated code is contained:", *box.statement()]))
    if unread and not box.bwrap:
        raise InputError(
            "Without bubblewrap, --yes, --replay-only and a resumed study would run code with your "
            "own rights, without showing it first. Install it (apt-get install bubblewrap), or "
            "accept that with --allow-unconfined."
        )
    return box


def _approve(step: str, text: str) -> str:
    return ""


def _ask(step: str, text: str) -> str:
    warn(f"\n=== {step} ===\n{text}\n")
    answer = ""
    while not answer:
        warn("Type y to approve, n to stop here, or the changes that you want:")
        line = sys.stdin.readline()
        answer = line.strip()
        if not line or answer.lower() in ("n", "no", "q"):
            raise StoppedError(f"The draft waits for your approval of {step}.")
    return "" if answer.lower() in ("y", "yes") else answer


def _summary(out: Path, record: Draft, *, replayed: bool) -> Answer:
    finished, parts = record.status == "finished", [stages.history_text(record)]
    if record.verdict and finished:
        parts += [
            stages.result_text(record.verdict.text, record.model, record.explanations[-1]),
            f"Wrote {out / MODULE}, with the study `{STUDY}`, and {out / 'study/report.html'}. "
            "Read the module before you run it: no other command contains it.",
        ]
    else:
        parts.append(record.verdict.text if record.verdict else "")
        again = "Run the same command again to resume." * (record.status == "stopped")
        ending = (f"The draft has {record.status}.", record.failure, again)
        parts += [" ".join(filter(None, ending)), f"Its history is in {out}."]
    parts.append(
        "The replay gave the same draft, and bought nothing."
        if replayed
        else f"Calls bought in all: {record.llm.calls}, for {dollars(record.llm.cost_usd)}."
    )
    data = record.model_dump(mode="json") | {
        "path": str(out),
        "module": str(out / MODULE) if record.verdict else None,
        "study": STUDY,
        "replayed": replayed,
    }
    return Answer(data, "\n\n".join(filter(None, parts)), status=int(not finished))
