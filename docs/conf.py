"""The manual's Sphinx settings. The pages are plain Markdown, so they read in a repository too."""

import re
from typing import Any

from sphinx.application import Sphinx

import catclust

project = "catclust"
release = catclust.__version__
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autosummary", "sphinx_gallery.gen_gallery"]
templates_path = ["templates"]
exclude_patterns = ["templates"]
default_role = "py:obj"
myst_heading_anchors = 3

html_theme = "furo"
html_title = f"catclust {release}"
html_show_copyright = False
html_copy_source = False

autodoc_typehints = "none"
numpydoc_show_class_members = False
# Some file systems would take these for the pages of `outliers` and `stability`.
autosummary_filename_map = {
    f"catclust.{name}": f"catclust.{name}-class" for name in ("Outliers", "Stability")
}

sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "generated/examples",
    "filename_pattern": r"\.py$",
    "within_subsection_order": "FileNameSortKey",
    "download_all_examples": False,
    "write_computation_times": False,
}


def offer_files(app: Sphinx, page: str, source: list[str]) -> None:
    """Turn a link to a file outside docs/ into a download."""
    source[0] = re.sub(r"\]\((?=\.\./)", "](path:", source[0])


def skip_foreign(app: Sphinx, what: str, name: str, member: Any, *_: Any) -> bool | None:
    """Leave what an estimator inherits from scikit-learn, or a tuple, to their own manuals."""
    module = getattr(getattr(member, "fget", member), "__module__", None) or ""
    return None if module.startswith("catclust") else True


def setup(app: Sphinx) -> None:
    """Connect the hooks."""
    app.connect("source-read", offer_files)
    app.connect("autodoc-skip-member", skip_foreign)
