"""Write monthly.csv again. The model makes its figures: they are observations of no real town."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import econevents as ee

HERE = Path(__file__).parent
TRUTH = {"occupancy": 0.4, "staffing_weeks": 9, "tourist_elasticity": 1.4}
ERRORS = {"visitor_revenue": 0.03, "employment": 0.005, "rooms_taken": 0.03}

with tempfile.TemporaryDirectory() as folder:
    command = [sys.executable, "-m", "econevents", "run", "local", "--seed", "1000"]
    command += ["--params", str(HERE / "town.toml"), "--until", "2026-01-01", "--out", folder]
    subprocess.run([*command, *(f"--set={k}={v}" for k, v in TRUTH.items())], check=True)  # noqa: S603
    months = ee.Simulation.open(folder).by_period("month")

table = months[list(ERRORS)].rename_axis("date").reset_index().melt("date", var_name="metric")
table["se"] = table["value"] * table["metric"].map(ERRORS)
table["value"] = np.random.default_rng(0).normal(table["value"], table["se"])
table[["value", "se"]] = table[["value", "se"]].map(lambda figure: float(f"{figure:.4g}"))
table.to_csv(HERE / "monthly.csv", index=False, float_format="%.10g")
