"""Starting a run or a fork: its world, and a folder that can be resumed from its first moment."""

import operator
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from econevents.causal.interventions import Changes, listed, split_series
from econevents.causal.lineage import Recipe
from econevents.causal.replay import digests_until, pass_through, with_tape, world_before
from econevents.causal.snapshots import snapshot
from econevents.engine.driver import Driver
from econevents.engine.errors import InputError
from econevents.engine.scenario import Scenario
from econevents.engine.times import time_text
from econevents.running import Runner
from econevents.runs.claiming import claimed, discard, require_unused
from econevents.runs.reading import Access, Run
from econevents.runs.writing import RunWriter
from econevents.storing import inherit_notes, store

Out = str | Path | None


def start_run(
    scenario: Scenario,
    seed: int,
    params: Mapping[str, Any],
    do: Changes,
    out: Out,
    *,
    every: int | None,
    private: Collection[str],
    until: int = 0,
    access: Access | None = None,
) -> Runner:
    """`until` and `access` are what `resume` goes by if the process is killed."""
    if out is not None:
        require_unused(Path(out))
    recipe = new_recipe(scenario, seed, params, do)
    return start_recipe(recipe, out, every=every, private=private, until=until, access=access)


def new_recipe(scenario: Scenario, seed: int, params: Mapping[str, Any], do: Changes) -> Recipe:
    """From what a user gives: parameters or their series, and interventions."""
    if not hasattr(seed, "__index__") or not 0 <= seed < 1 << 63:
        raise InputError(f"A seed is a whole number from 0, not {seed!r}.")
    params, followed = split_series(scenario, params)
    recipe = Recipe(scenario, operator.index(seed), scenario._resolve(params))
    changes = [each for each in (followed, *listed(do)) if each != {}]
    return recipe.fork(0, changes) if changes else recipe


def start_recipe(
    recipe: Recipe,
    out: Out,
    *,
    private: Collection[str],
    every: int | None = None,
    until: int = 0,
    access: Access | None = None,
    taped: Run | None = None,
) -> Runner:
    """`taped` is a run whose replies it inherits."""
    recipe.require_values(0, until)
    world = with_tape(recipe.build(), taped) if taped else recipe.build()
    recipe.check_last_fork(world)
    if Driver(world).can_be_saved:
        snapshot(world)  # so that a mistake in the scenario leaves no folder behind
    with new_folder(recipe, out, private) as folder:
        folder.info.until, folder.info.checkpoint_every = until, every
        folder.info.llm_access = access or Access()
        if taped:
            folder.inherit(taped, None)
    return _begun(Runner(recipe, world, folder))


def start_fork(
    base: Recipe,
    parent: Run,
    recipe: Recipe,
    out: Out,
    *,
    until: int | None = None,
    access: Access | None = None,
) -> Runner:
    """`recipe` is a fork of `base`, which is the recipe of `parent`."""
    time = recipe.lineage[-1].time
    if out is not None:
        require_unused(Path(out))
    parent.require_intact()
    recipe.require_values(time, until or time)
    world, mark = world_before(recipe, parent, time)
    recipe.check_last_fork(world)
    with new_folder(recipe, out, _private(parent)) as folder:
        info = folder.info
        info.until = parent.info.time if until is None else until
        info.checkpoint_every = parent.info.checkpoint_every
        info.llm_access = access or parent.info.llm_access
        if access is None and recipe.value("model", time) != base.value("model", time):
            # The stored price was the other model's.
            info.llm_access = info.llm_access.model_copy(update={"price": None})
        info.expected = digests_until(parent, world.now, time)
        inherit_notes(info, recipe.scenario, parent.info, base.scenario)
        folder.inherit(parent, mark)
        folder.remember(parent)
    return _begun(Runner(recipe, world, folder))


def start_again(recipe: Recipe, run: Run, out: Out) -> Runner:
    """The same history in a new folder, with every table, by way of the digests that it had."""
    run.require_closed()
    run.require_intact()
    if out is not None:
        require_unused(Path(out))
    world = with_tape(recipe.build(), run)
    with new_folder(recipe, out, _private(run)) as folder:
        info = folder.info
        info.until, info.llm_access = run.info.time, run.info.llm_access
        info.expected, info.parent_code = digests_until(run, 0, info.begins), run.info.parent_code
        folder.inherit(run, None)
        for path in sorted(run.path.glob("parent/*.parquet")):
            run.require_intact(path)
            folder.write(folder.path / "parent" / path.name, path.read_bytes())
    runner = _begun(Runner(recipe, world, folder))
    try:
        with folder.locked():
            pass_through(
                world, digests_until(run, world.now, info.until), info.until, runner.advance
            )
            runner.close("finished")
    except BaseException:
        discard(folder.path)
        raise
    return runner


def _private(run: Run) -> list[str]:
    return [name for name, stored in run.info.inputs.items() if stored.file is None]


def require_reached(parent: Run, time: int) -> None:
    if time > parent.info.time:
        raise InputError(
            f"Cannot fork at {time_text(time)}: the run ends at {time_text(parent.info.time)}. "
            "Fork earlier, or continue the run first with `resume`."
        )


@contextmanager
def new_folder(recipe: Recipe, out: Out, private: Collection[str] = ()) -> Iterator[RunWriter]:
    """A folder to fill, in `out` or else a temporary one. It becomes a run at the block's end."""
    path = Path(tempfile.mkdtemp(prefix="econevents-") if out is None else out).absolute()
    with claimed(path, sync=out is not None):
        folder = store(recipe, path, private, is_temporary=out is None)
        yield folder
        folder.save_info()


def _begun(runner: Runner) -> Runner:
    try:
        with runner.folder.locked():
            runner.begin()
    except BaseException as error:
        # After a full disk or Ctrl-C it can be resumed. Anything else would only happen again.
        if runner.folder.is_temporary or not isinstance(error, OSError | KeyboardInterrupt):
            discard(runner.folder.path)
        raise
    return runner
