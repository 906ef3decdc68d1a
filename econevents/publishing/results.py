"""A folder's tables and figures as files. Publishing and rebuilding both come through here."""

from econevents.publishing.exhibits import Exhibits
from econevents.publishing.fit_exhibits import fit_plots, fit_tables
from econevents.publishing.formats import exhibit_files
from econevents.publishing.recipes import Files, PackageRecipe
from econevents.publishing.study_figures import study_plots
from econevents.publishing.study_tables import StudyResults, study_tables
from econevents.reports import style, words
from econevents.runs.fits import FitFolder
from econevents.runs.studies import StudyFolder


@style.own_settings()
def results_of(folder: StudyFolder | FitFolder, recipe: PackageRecipe) -> tuple[Exhibits, Files]:
    """A table with no rows is left out."""
    with words.dated(recipe.run.start_date):
        if isinstance(folder, StudyFolder):
            results = StudyResults(folder, recipe)
            tables, plots = study_tables(results), study_plots(results)
        else:
            tables, plots = fit_tables(folder, recipe.run), fit_plots(folder, recipe.run)
        exhibits = Exhibits([table for table in tables if len(table.data)], list(plots))
        return exhibits, exhibit_files(exhibits, recipe.run.caveats)
