"""Write the invented files of "Your own town" beside this script. Only the map is real."""

import random
import shutil
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import geopandas as gpd
import pandas as pd
import shapely

HERE = Path(__file__).parent
luck = random.Random(1)  # noqa: S311

# Four wards over central Helsinki, in the metres of Finland's national grid.
WEST, EAST, SOUTH, NORTH = 385_350, 386_550, 6_671_400, 6_673_200
CENTRE = (385_950, 6_672_150)
RIM = [(WEST, 6_672_050), (385_850, NORTH), (EAST, 6_672_250), (386_000, SOUTH)]
CORNERS = [(WEST, NORTH), (EAST, NORTH), (EAST, SOUTH), (WEST, SOUTH)]
NAMES = ["Station", "Park", "Harbour", "Old Town"]
shapes = [shapely.Polygon([CENTRE, RIM[n], CORNERS[n], RIM[(n + 1) % 4]]) for n in range(4)]
wards = gpd.GeoDataFrame({"WARD_NO": [1, 2, 3, 4], "WARD_NAME": NAMES}, geometry=shapes, crs=3067)
with TemporaryDirectory() as folder:
    wards.to_file(Path(folder, "wards.shp"))
    shutil.make_archive(str(HERE / "wards"), "zip", folder)

MEDIAN_INCOME = {1: 2300, 2: 4200, 3: 3300, 4: 2800}
households = [
    {
        "hh_code": 100 * ward + number,
        "ward_cd": ward,
        "n_pers": luck.choice([1, 1, 2, 2, 3, 4]),
        "hh_inc_m": round(median * luck.lognormvariate(0, 0.3)),
        "wt_hh": luck.choice([40, 50, 60]),
    }
    for ward, median in MEDIAN_INCOME.items()
    for number in range(1, 16)
]
pd.DataFrame(households).to_stata(
    HERE / "survey.dta",
    write_index=False,
    time_stamp=datetime(2025, 1, 1),
    value_labels={"ward_cd": dict(enumerate(NAMES, 1))},
)

# For each type, how many there are and the staff of each.
TYPES = {"Food retail": (4, 2), "Eatery": (3, 2), "Tearoom": (2, 1), "Rooms": (2, 2)}
TYPES |= {"Outfitter": (2, 1), "Warehouse": (1, 3)}
businesses = [
    {
        "trade_name": f"{kind} {number}",
        "activity": kind,
        "n_emp": staff,
        "lat": round(luck.uniform(60.1655, 60.1730), 5),
        "lon": round(luck.uniform(24.9375, 24.9515), 5),
    }
    for kind, (count, staff) in TYPES.items()
    for number in range(1, count + 1)
]
pd.DataFrame(businesses).to_csv(HERE / "register.csv", index=False)

visitors = [150, 140, 170, 210, 250, 720, 780, 690, 330, 220, 160, 190]
months = [f"2025-{month:02}" for month in range(1, 13)]
pd.DataFrame({"date": months, "visitors": visitors}).to_csv(HERE / "arrivals.csv", index=False)
