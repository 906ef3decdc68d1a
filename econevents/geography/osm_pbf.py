"""Reading `.osm.pbf` files, through pyrosm."""

import warnings
from pathlib import Path

import pyrosm

from econevents.engine.errors import InputError
from econevents.geography.features import Feature, Selection, from_frame, keys_read
from econevents.geography.projection import Box


def helsinki_file() -> Path:
    """The extract inside pyrosm's wheel. Nearly every other name would start a download."""
    return Path(pyrosm.get_data("helsinki_pbf"))


def read_pbf(path: Path, wanted: Selection, box: Box | None) -> list[Feature]:
    try:
        # pyrosm warns of an empty result, which the compiler reports as an error.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            # The other engine leaves a cache of its own in the temporary folder.
            reader = pyrosm.OSM(
                str(path),
                bounding_box=box,
                complete_relations=True,
                keep_metadata=False,
                engine="in_memory",
                progress=False,
            )
            frame = reader.get_data_by_custom_criteria(
                dict(wanted), tags_as_columns=keys_read(wanted)
            )
    except MemoryError:
        raise
    except Exception as error:  # Its decoders share no class of error.
        raise InputError(
            f"Cannot read the map {path}: it is cut short, damaged or not an OpenStreetMap PBF "
            f"file ({error}). Download it again."
        ) from error
    return [] if frame is None else from_frame(frame, frame["osm_type"], frame["id"], wanted)
