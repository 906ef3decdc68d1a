"""From a finished study or fit to one zip. None of the folder's code is executed."""

import zipfile
from collections.abc import Collection
from dataclasses import dataclass
from hashlib import sha256
from importlib.resources import files as resources
from io import BytesIO
from pathlib import Path

from econevents.analysis.contrasts import estimate_study
from econevents.engine.errors import CheckError, InputError
from econevents.engine.files import write_file
from econevents.publishing import leaks, recipes
from econevents.publishing.declarations import Sources
from econevents.publishing.disclosure import require_public_objective, withheld
from econevents.publishing.documents import Contents, documents
from econevents.publishing.environment import Environment
from econevents.publishing.formats import table_files
from econevents.publishing.parameters import parameter_table
from econevents.publishing.recipes import RECIPE, SOURCE, Files, PackageRecipe
from econevents.publishing.results import results_of
from econevents.reports.fit import verdict
from econevents.runs.environment import causes
from econevents.runs.fits import FitFolder, is_fit
from econevents.runs.studies import StudyFolder, is_study
from econevents.studies import Fit, StudyResult

_MOST_FAULTS = 5


@dataclass(frozen=True)
class Published:
    """What a package holds, and what it does not."""

    path: Path
    size_bytes: int
    sha256: str
    tables: list[str]
    figures: list[str]
    private: list[str]
    withheld: list[str]
    """Sentences on what else is left out for the private inputs' sake."""
    doubts: list[str]
    """Sentences on what could keep it from being reproduced."""


def publish(
    path: Path, out: Path, *, private: Collection[str] = (), disclose: Collection[str] = ()
) -> Published:
    """Write the replication package of the study or fit in `path`.

    `private` names inputs to leave out, beyond those that the folder has kept private. `disclose`
    names attributes and metrics whose groups may be published all the same.
    """
    _require_free(out)
    folder = _checked(path)
    if isinstance(folder, StudyFolder):
        recipe, files = recipes.of_study(folder, private, disclose)
    elif disclose:
        raise InputError("A fit has no results by group, so there is nothing to disclose.")
    else:
        recipe, files = recipes.of_fit(folder, private)
    contents, results = _contents(folder, recipe, files)
    files |= results | documents(contents, files)
    # Not among the tables, since it is not rebuilt.
    for name, data in table_files(contents.parameters, ()).items():
        files[f"model/{Path(name).name}"] = data
    files[RECIPE] = recipe.model_dump_json(indent=1).encode()
    files["requirements.txt"] = contents.environment.requirements().encode()
    leaks.require_no_secrets(files)
    files |= contents.environment.code()
    files["reproduce.py"] = (resources(__package__) / "reproduce.py").read_bytes()
    leaks.require_no_private(files, recipe.private_hashes())
    data = _zipped(files)
    _require_free(out)
    try:
        write_file(out, data)
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot write {out}: {error.strerror}. Choose another --out.") from None
    return Published(
        out,
        len(data),
        sha256(data).hexdigest(),
        [table.path for table in contents.exhibits.tables],
        [*contents.exhibits.figures()],
        [*recipe.private],
        [*contents.withheld],
        [*contents.doubts],
    )


def _require_free(out: Path) -> None:
    if out.suffix.lower() != ".zip":
        raise InputError(f"--out {out} is no zip's name. Give one such as replication.zip.")
    if out.exists() or out.is_symlink():
        raise InputError(f"{out} exists, and nothing is ever overwritten. Choose another --out.")


def _checked(path: Path) -> StudyFolder | FitFolder:
    folder: StudyFolder | FitFolder
    if is_study(path):
        folder = StudyFolder(path)
        planned = folder.plan.replications()
        if lacking := sum(not folder.is_done(each) for each in planned):
            raise InputError(
                f"The study in {path} is unfinished: {lacking:,} of its {len(planned):,} "
                "replications have failed or are still to run. Run its command again."
            )
        checks = StudyResult(path).verify().checks
    elif is_fit(path):
        folder = FitFolder(path)
        _ = folder.findings
        checks = Fit(path).verify().checks
    elif (path / "run.json").is_file():
        raise InputError(
            f"{path} is one run, which has no intervals to publish. Make a study of it with "
            f"`econevents effect {path} --do X --until T --out DIR`, and publish that."
        )
    else:
        raise InputError(
            f"{path} holds no study.json and no fit.json. Name a study's or a fit's folder."
        )
    if faults := [f"  {check.name}: {check.detail}" for check in checks if not check.ok]:
        said = f"{path} fails `econevents verify`, so it is not published:"
        raise CheckError("\n".join([said, *faults[:_MOST_FAULTS]]))
    if isinstance(folder, StudyFolder) and not folder.used():
        raise InputError(f"Every replication in {path} is excluded, so it has no results.")
    return folder


def _contents(
    folder: StudyFolder | FitFolder, recipe: PackageRecipe, files: Files
) -> tuple[Contents, Files]:
    """What the documents describe, and the files of the tables and figures."""
    info = recipe.run
    sources = Sources({name: files[f"{SOURCE}/{name}"] for name in info.source_hashes}, info)
    if recipe.study and recipe.measures and not sources.may_measure(recipe.study.study):
        raise InputError(
            f"The study's `measure`, which gives {recipe.measures[0]}, is not in the scenario's "
            "code, so no one could run it again. List the study in the scenario's file, with "
            "studies=[…], and run it from there."
        )
    environment = Environment.of(sources.extended, sources.imports())
    known = {key: part for each in sources.extended.values() for key, part in each._parts.items()}
    doubts = causes(info, {key: part for key, part in known.items() if key in info.parts})
    doubts += [f"It needs {name}, which is not installed here." for name in environment.missing]
    if isinstance(folder, StudyFolder):
        identity, findings, remarks = folder.plan.hash, None, [*info.caveats]
        if excluded := len(folder.plan.replications()) - len(folder.used()):
            remarks.append(f"The plan's floors exclude {excluded:,} of the replications.")
        require_public_objective(table := estimate_study(folder), recipe)
        hidden = withheld(table, recipe)
    else:
        identity, findings, hidden = folder.info.hash, folder.findings, []
        # Why a run failed may quote a private input, or a path.
        remarks = [text.partition(" The first was ")[0] for text in verdict(folder)]
    if recipe.tapes == "withheld":
        hidden.append(
            "The language model's prompts and replies are left out, as they describe agents."
        )
    exhibits, results = results_of(folder, recipe)
    parts = sources.parts()
    parameters = parameter_table(recipe, parts, findings)
    described = (sources.doc, parts, parameters, exhibits, environment)
    return Contents(recipe, identity, *described, remarks, hidden, doubts), results


def _zipped(files: Files) -> bytes:
    """The same files give the same bytes, since each has the zip format's first date."""
    sums = "".join(f"{sha256(files[name]).hexdigest()}  {name}\n" for name in sorted(files))
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in sorted((files | {"SHA256SUMS": sums.encode()}).items()):
            if {"..", ""} & {*name.replace("\\", "/").split("/")}:
                raise InputError(f"The folder names a file {name}, which is outside the package.")
            member = zipfile.ZipInfo(name)
            member.external_attr, member.create_system = 0o100644 << 16, 3  # a plain Unix file
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
