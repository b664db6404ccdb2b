"""From an executed notebook to its page: glossary links, folded solutions and a closing section."""

import re

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from onevec.errors import OnevecError
from onevec.study import project

EXERCISES = "## Exercises"
PROMPTS = {"code_prompt_show": "Show the solution", "code_prompt_hide": "Hide the solution"}
PAGES = {  # for a file of the checkout, the page that stands for it
    "book/rules.yaml": "rules.md",
    "book/templates/cost.md": "guide/cost.md",
    "README.md#the-published-run": "findings.md",
    "book/": "",
}
_CITATIONS = re.compile(r"\((\[[^]]+\]\(\.\./book/references\.bib#\w+\)(; )?)+\)")
_SECTION = re.compile(r"^(\([\w-]+\)=\n)*#+ ", re.MULTILINE)  # a heading, with its labels
# Fences, headings, roles, code, mathematics and links, in which a link would be wrong.
_NO_PROSE = r"```.*?```|^#[^\n]*|(?:\{[\w:]+\})?`[^`]*`|\$\$.*?\$\$|\$[^$]*\$|\[[^]]*\]\([^)]*\)"


def glossary_terms() -> list[str]:
    entries = (project.BOOK / "glossary.md").read_text("utf-8")
    return re.findall(r"^(\w.*)\n  \S", entries, re.MULTILINE)


def link_terms(texts: list[str], terms: list[str]) -> list[str]:
    """Link the first use of each term, in the singular or the plural."""
    unlinked = {term.lower(): term for term in terms}
    choices = "|".join(map(re.escape, sorted(terms, key=len, reverse=True)))
    pattern = re.compile(rf"{_NO_PROSE}|(?<![\w-])({choices})s?(?![\w-])", re.I | re.M | re.S)

    def link(found: re.Match[str]) -> str:
        term = found[1] and unlinked.pop(found[1].lower(), None)
        return f"{{term}}`{found[0]} <{term}>`" if term else found[0]

    return [pattern.sub(link, text) for text in texts]


def with_book_links(notebook: NotebookNode) -> NotebookNode:
    """A notebook links to files of the checkout, so that its links work in JupyterLab too."""
    for cell in (cell for cell in notebook.cells if cell.cell_type == "markdown"):
        cell.source = _CITATIONS.sub(
            lambda found: "{cite:p}`" + ",".join(re.findall(r"#(\w+)\)", found[0])) + "`",
            cell.source,
        )
        for file, page in PAGES.items():
            cell.source = cell.source.replace(f"](../{file}", f"](../{page}")
    return notebook


def add_to_section(notebook: NotebookNode, heading: str, label: str, text: str) -> None:
    """Give a section a label to link to, and put `text` at its end, before any other heading."""
    prose = [cell for cell in notebook.cells if cell.cell_type == "markdown"]
    title, found = re.compile(rf"^#+ {re.escape(heading)}$", re.MULTILINE), False
    for cell in prose:
        start = 0
        if not found and (match := title.search(cell.source)):
            before, after = cell.source[: match.start()], cell.source[match.start() :]
            cell.source, found = f"{before}({label})=\n{after}", True
            start = match.end() + len(label) + 4
        if found and (end := _SECTION.search(cell.source, start)):
            cell.source = f"{cell.source[: end.start()]}{text}\n\n{cell.source[end.start() :]}"
            return
    raise OnevecError(f"The chapter of {label} has no section {heading!r}. Mend book/rules.yaml.")


def chapter_page(notebook: NotebookNode, closing: str = "") -> NotebookNode:
    """`closing` goes before the exercises or, with none, before the list of results."""
    cells = with_book_links(notebook).cells
    if closing:
        place = next((n for n, cell in enumerate(cells) if cell.source.startswith(EXERCISES)), -1)
        cells.insert(place, new_markdown_cell(closing))
    prose = [cell for cell in cells if cell.cell_type == "markdown"]
    linked = link_terms([cell.source for cell in prose], glossary_terms())
    for cell, text in zip(prose, linked, strict=True):
        cell.source = text
    for cell in cells:
        if "solution" in cell.metadata.get("tags", []):
            cell.metadata.tags.append("hide-cell")
            cell.metadata.setdefault("mystnb", {}).update(PROMPTS)
    return notebook
