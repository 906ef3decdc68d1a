"""A run as one HTML file that opens offline. It is made from the folder's data alone."""

import json
from importlib.metadata import entry_points
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from econevents.analysis import Activity
from econevents.engine.errors import InputError
from econevents.engine.files import write_file
from econevents.reports import style, words
from econevents.reports.arms import control_of, names_of
from econevents.reports.blocks import Cards, Cell, Plate, Section
from econevents.reports.charts import own_charts
from econevents.reports.decisions import decisions_section
from econevents.reports.flows import flows_section
from econevents.reports.gains import gains_section
from econevents.reports.grids import grid_section
from econevents.reports.matrix import matrix_section
from econevents.reports.metrics import changes_section, metrics_section
from econevents.reports.opening import opening_of
from econevents.reports.regions import region_section
from econevents.reports.sellers import map_section
from econevents.reports.series import Readings
from econevents.reports.social import social_section
from econevents.reports.trade import trade_section
from econevents.reports.travel import travel_section
from econevents.reports.wealth import wealth_section
from econevents.reports.zones import zones_section
from econevents.runs.audit import audit
from econevents.runs.reading import Run, RunInfo
from econevents.runs.seals import stamped

_LONGEST_VALUE = 300


def write_report(run: Run, path: str | Path | None = None, against: Run | None = None) -> Path:
    """Write a run's report, beside `against` if it is given, or else beside a fork's parent."""
    run.require_closed()
    target = run.path / "report.html" if path is None else Path(path)
    if target.is_dir():
        raise InputError(f"{target} is a folder. Name a file, such as {target / 'report.html'}.")
    with words.dated(run.info.start_date):
        page = _page(run, against)
    try:
        write_file(target, stamped(page, run.info.digest))
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}. Choose another path.") from None
    return target


@style.own_settings()
def _page(run: Run, against: Run | None) -> str:
    control = control_of(run, against)
    readings = Readings(run, control)
    activity = Activity(run)
    charts, places = list(own_charts(run)), [grid_section(run), region_section(run)]
    plates = [block for each in places if each for block in each.blocks if isinstance(block, Plate)]
    pictures = [*charts, *(Cards([plate.card]) for plate in plates)]
    sections = [
        changes_section(readings, control),
        Section("The model's own picture", "", charts) if charts[not control :] else None,
        map_section(run, control),
        *places,
        gains_section(run, control),
        zones_section(run, control),
        metrics_section(readings, control, names_of(run)),
        decisions_section(run),
        matrix_section(run, activity) or flows_section(run),
        wealth_section(run, control),
        trade_section(run, activity),
        travel_section(run, activity),
        social_section(run, activity),
        # What is particular to one model is in its own folder.
        *(point.load()(run) for point in entry_points(group="econevents.sections")),
    ]
    return render(
        "page.html",
        info=run.info,
        opening=opening_of(run, readings, control, pictures),
        control=control,
        sections=[section for section in sections if section],
        verdict=audit(run, with_report=False),
        parameters=_parameters(run.info),
    )


def render(template: str, **values: object) -> str:
    templates = Environment(
        loader=PackageLoader("econevents.reports", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template(template).render(words=words, **values)


def _parameters(info: RunInfo) -> dict[str, Cell]:
    cells = {}
    for name, value in info.params.items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        text = text if len(text) <= _LONGEST_VALUE else text[:_LONGEST_VALUE] + "…"
        declared = info.roles.parameters.get(name)
        detail = words.unit_text(declared.unit, info) if declared and value is not None else ""
        if declared and declared.source:
            detail = "; ".join(filter(None, [detail, f"default: {declared.source}"]))
        if stored := info.inputs.get(name):
            detail = f"{'' if stored.file else 'private, '}SHA-256 {stored.sha256[:12]}"
        cells[name] = Cell(words.MISSING if value is None else text, detail)
    return cells
