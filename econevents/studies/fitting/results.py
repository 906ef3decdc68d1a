"""A fit's results, from its folder."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from econevents.runs.fits import FitFolder
from econevents.runs.reading import with_dates
from econevents.simulation import Source

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from econevents.runs.audit import Verdict


class Fit:
    """The fit in a folder. Only `verify(replay=True)` executes its scenario."""

    def __init__(self, path: str | Path) -> None:
        self._folder = FitFolder(path)
        self.path = self._folder.path

    def draws(self) -> pd.DataFrame:
        """What `draws.csv` holds: a row for each draw, and a column for each parameter."""
        return self._folder.draws()

    def parameters(self) -> pd.DataFrame:
        """Each one's best value, median and 95% interval, and whether the data identify it."""
        return _table(self._folder.findings.parameters, "parameter")

    def series(self) -> pd.DataFrame:
        """Whether the model meets each observed series, and by how much it misses."""
        return _table(self._folder.findings.series, "series").drop(columns="beyond")

    def forecasts(self) -> pd.DataFrame:
        """For each held-out series, how many values the bands hold, and each forecast's error."""
        return _table(self._folder.findings.forecasts, "series")

    def bands(self) -> pd.DataFrame:
        """Each observation beside the model's mean, and its band for 95% of observations."""
        from econevents.reports.fit import bands_of

        return with_dates(bands_of(self._folder), self._folder.base().info.start_date)

    def plot(self) -> Figure:
        """The data against the model's bands."""
        from econevents.reports.fit import plot_fit

        return plot_fit(self._folder)

    def verify(
        self, *, replay: bool = False, scenario: Source | None = None, **inputs: Any
    ) -> Verdict:
        """Check every file against the plan. With `replay`, also run and fit it all again.

        A replay needs any private inputs, by name.
        """
        from econevents.studies.fitting.verifying import verify_fit

        return verify_fit(self._folder, replay=replay, scenario=scenario, inputs=inputs)

    def __repr__(self) -> str:
        from econevents.reports.fit import verdict

        title = f"Fit of {self._folder.info.scenario} in {self.path}"
        if self._folder.info.findings is None:
            return f"<{title}, unfinished>"
        table = self.parameters().drop(columns="note").to_string(float_format="{:,.4g}".format)
        return "\n".join([title, table, *verdict(self._folder)])

    def _repr_html_(self) -> str | None:
        from econevents.reports.notebook import fit_html

        return fit_html(self._folder) if self._folder.info.findings else None


def _table(found: dict[str, Any], name: str) -> pd.DataFrame:
    import pandas as pd

    rows = [each.model_dump() for each in found.values()]
    return pd.DataFrame(rows, pd.Index(list(found), name=name))
