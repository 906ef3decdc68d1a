"""The notebooks run from top to bottom, offline and small."""

import json
import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

pytestmark = pytest.mark.slow

FOLDER = Path(__file__).parents[1] / "notebooks"
NAMES = sorted(path.stem for path in FOLDER.glob("*.ipynb"))
SHORT = {"FORK_AT": "1d", "UNTIL": "3d", "FUTURES": 2}
SETTINGS = {
    "1-first-town": SHORT | {"MAP": "generated", "RESIDENTS": 30},
    "2-own-scenario": SHORT | {"VILLAGERS": 20},
    "3-pokhara-study": {"MAP": "generated", "SEEDS": 2, "WORKERS": 1},
    "4-llm-agents": {"MAP": "generated", "LLM_AGENTS": 2, "FORK_AT": "8h", "UNTIL": "11h"},
    "5-own-town": SHORT | {"MAP": "helsinki", "RESIDENTS": 30, "ARRIVALS_PER_HOUR": 0.5},
    "6-fit-and-levy": {"EXAMPLES": "examples", "HOLD_OUT_FROM": "2025-03"}
    | {"RUNS": 12, "DRAWS": 2, "UNTIL": "2025-01-08", "WORKERS": 1},
    "7-real-model": {"ARCHIVE": str(FOLDER / "smollm3.zip")},
}


def read(name):
    return nbformat.read(FOLDER / f"{name}.ipynb", as_version=4)


def settings_at(notebook):
    tags = [cell.metadata.get("tags", []) for cell in notebook.cells]
    (index,) = (index for index, each in enumerate(tags) if "parameters" in each)
    return index


def cells_of(name, **settings):
    notebook, settings = read(name), SETTINGS[name] | settings
    cell = notebook.cells[settings_at(notebook)]
    assert {*settings} <= {*re.findall(r"^(\w+) =", cell.source, re.MULTILINE)}
    cell.source += "".join(f"\n{key} = {value!r}" for key, value in settings.items())
    return [nbformat.v4.new_code_cell(c.source) for c in notebook.cells if c.cell_type == "code"]


@pytest.fixture
def execute(tmp_path, monkeypatch):
    """Runs lists of cells in one kernel, and gives what each list shows."""
    monkeypatch.delenv("MPLBACKEND")  # so that the kernel draws inline, as a reader's does

    def run(*passes):
        notebook = nbformat.v4.new_notebook()
        notebook.cells = [cell for cells in passes for cell in cells]
        NotebookClient(notebook, timeout=120, resources={"metadata": {"path": tmp_path}}).execute()
        outputs = [output for cell in notebook.cells for output in cell.outputs]
        assert not [output.text for output in outputs if output.get("name") == "stderr"]
        for data in (output.data for output in outputs if "data" in output):
            # An object that has no display, or whose display failed, falls back to its repr.
            assert {"text/html", "image/png"} & {*data} or data["text/plain"] == "True"
        assert not re.search(r"FAIL|<tbody>\s*</tbody>", text_of(outputs))
        return [[output for cell in cells for output in cell.outputs] for cells in passes]

    return run


def text_of(outputs):
    return "\n".join(each.get("text") or each.data.get("text/html", "") for each in outputs)


@pytest.mark.parametrize("name", NAMES)
def test_it_is_committed_without_outputs_and_with_settings_near_the_top(name):
    notebook = read(name)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    assert settings_at(notebook) <= 2
    assert "scripted" not in json.dumps(notebook).lower()
    for cell in notebook.cells:
        assert cell.cell_type != "code" or not re.search(r"\._\w", cell.source), "a private name"
        for link in re.findall(r"\]\((?!http)([^)#]+)", cell.source):
            assert (FOLDER / link).exists()


@pytest.mark.parametrize("name", [name for name in NAMES if name != "4-llm-agents"])
@pytest.mark.usefixtures("guides")
def test_it_runs_and_draws(name, execute):
    (outputs,) = execute(cells_of(name))
    assert sum("image/png" in output.get("data", {}) for output in outputs) >= 2


def test_llm_agents_are_priced_without_a_model_and_replayed_with_one(execute, server):
    models = {"MODEL": "openai/scripted", "EMBEDDING_MODEL": "openai/embedding"}
    driven = cells_of("4-llm-agents", API_BASE=server.url, PRICE=(0.1, 0.4), **models)
    # One kernel, as for a reader who then sets a model, since LiteLLM takes seconds to import.
    without, with_model = map(text_of, execute(cells_of("4-llm-agents"), driven))
    assert "cost_usd" in without
    assert without.count("Skipped") == 5
    assert "Skipped" not in with_model
    assert "<br>0 calls to a model" in with_model, "the fork that changes nothing"
    assert "The replay made 0 calls" in with_model
    assert f"In all: {len(server.requests)} calls" in with_model
