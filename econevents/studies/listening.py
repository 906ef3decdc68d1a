"""Hearing the requests that a run makes, and putting some of them to a model."""

from collections.abc import Iterable, Sequence

from econevents.engine.world import World
from econevents.minds.llm.estimating import DryOracle, Estimate
from econevents.minds.llm.oracle import Call, Listener, Oracle
from econevents.minds.llm.settings import LLM
from econevents.running import advance_unrecorded
from econevents.runs.tape import Entry, Tape
from econevents.studies.progress import progress_bar


class Silent(DryOracle):
    """Rules, or a stand-in, decide. The requests are not even priced."""

    def count(self, call: Call, most_turns: int) -> None:
        pass


def listen(world: World, until: int, oracle: Oracle, listener: Listener) -> None:
    oracle.listener = listener
    with oracle.serving(world):
        advance_unrecorded(world, until)


def ask_all(calls: Sequence[Call], tape: Tape, llm: LLM) -> list[Entry]:
    """Each reply is taped as it comes, and one that is on the tape is not bought again."""
    oracle, entries = Oracle(tape, llm, horizon=1), list[Entry]()
    try:
        for call in calls:
            oracle.ask(call, 0)
        with progress_bar("Calls") as show:
            for call in calls:
                entries.append(oracle.answer(call))
                show(len(entries), len(calls))
    finally:
        oracle.close()
    return entries


def priced(calls: Iterable[Call], tape: Tape, llm: LLM) -> Estimate:
    oracle = DryOracle(tape, llm)
    for call in calls:
        oracle.count(call, 1)
    return oracle.estimate()
