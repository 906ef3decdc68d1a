"""Settings for `make docs`. The site loads nothing from the network."""

import sys
from importlib.metadata import version as installed
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "_site"))

project = "econevents"
release = installed(project)
extensions = ["myst_parser", "sphinx.ext.autodoc", "declarations"]

myst_heading_anchors = 3
smartquotes = False  # which would turn an option's two hyphens into a dash
default_role = "code"
highlight_language = "python"

add_module_names = False
autodoc_default_options = {"members": True, "undoc-members": True, "show-inheritance": True}
autodoc_inherit_docstrings = False
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
python_use_unqualified_type_names = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = project
html_copy_source = False
html_show_copyright = False
