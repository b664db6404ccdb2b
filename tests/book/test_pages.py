import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from onevec import OnevecError
from onevec.study import notebooks, project
from onevec_book.pages import (
    add_to_section,
    chapter_page,
    glossary_terms,
    link_terms,
    with_book_links,
)

TERMS = ["KL", "Posterior", "Posterior collapse", "Probe"]
NOTEBOOKS = [*notebooks.chapters(), *sorted(project.USES.glob("*.ipynb"))]
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def test_only_a_terms_first_use_in_a_chapter_is_linked():
    assert link_terms(["Probes and a probe.", "A probe, and the KL."], TERMS) == [
        "{term}`Probes <Probe>` and a probe.",
        "A probe, and the {term}`KL <KL>`.",
    ]


def test_a_longer_term_wins_each_time():
    (text,) = link_terms(["posterior collapse, posterior collapse, posterior"], TERMS)
    assert text.split(", ") == [
        "{term}`posterior collapse <Posterior collapse>`",
        "posterior collapse",
        "{term}`posterior <Posterior>`",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "## A probe",
        "`probe`",
        "$\\mathrm{KL}$",
        "$$\nKL\n$$",
        "[a probe](probe.md)",
        "probed",
        "no-kl",
    ],
)
def test_nothing_but_prose_is_linked(text):
    assert link_terms([text, "KL probe"], TERMS) == [text, "{term}`KL <KL>` {term}`probe <Probe>`"]


def test_the_glossarys_terms_are_read():
    assert {"Active unit", "TF-IDF", "VAE"} <= set(glossary_terms())
    assert all(len(term.split()) <= 3 for term in glossary_terms())


def test_the_closing_precedes_the_exercises_and_solutions_fold():
    solution = new_code_cell("1", metadata={"tags": ["solution"]})
    cells = [new_markdown_cell("## Answer"), new_markdown_cell("## Exercises"), solution]
    page = chapter_page(new_notebook(cells=cells), "## Closing")
    assert [cell.source for cell in page.cells] == ["## Answer", "## Closing", "## Exercises", "1"]
    assert "hide-cell" in page.cells[-1].metadata.tags


def prose(notebook):
    return "\n\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")


def relative_links(text):
    """Each as its file and its anchor."""
    targets = re.findall(r"\]\(([^)\s]+)", text)
    return [each.partition("#")[::2] for each in targets if not re.match(r"\w+:", each)]


@each_notebook
def test_a_notebooks_links_and_citations_work_in_the_checkout(path):
    text, bibliography = prose(nbformat.read(path, 4)), project.BOOK / "references.bib"
    keys = re.findall(r"(?m)^@\w+\{([^,]+),", bibliography.read_text("utf-8"))
    for file, anchor in relative_links(text):
        target = (path.parent / (file or path.name)).resolve()
        assert target.is_file() and target.is_relative_to(project.ROOT.resolve()), file
        assert target.name != bibliography.name or anchor in keys, anchor
    assert not re.findall(r"\{[\w:-]+\}`[^`]+`|(?:```|:::)\{[\w-]+\}", text)  # MyST's own


@each_notebook
def test_in_the_book_they_lead_to_its_pages(path, published_book):
    notebook = nbformat.read(path, 4)
    cited = re.findall(r"references\.bib#(\w+)", prose(notebook))
    text = prose(with_book_links(notebook))
    assert [k for keys in re.findall(r"\{cite:p\}`(.+?)`", text) for k in keys.split(",")] == cited
    folder = published_book / "source" / ("use" if path.parent == project.USES else "chapters")
    for file, _ in relative_links(text):
        target = folder / (file or path.name)
        assert target.is_file() and target.suffix in (".md", ".ipynb"), file


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("It is ([A, 2020](../book/references.bib#a_1)).", "It is {cite:p}`a_1`."),
        (
            "([A](../book/references.bib#a); [B](../book/references.bib#b)) and (c)",
            "{cite:p}`a,b` and (c)",
        ),
        ("[rule](../book/rules.yaml)", "[rule](../rules.md)"),
        ("[cost](../book/templates/cost.md)", "[cost](../guide/cost.md)"),
        ("[run](../README.md#the-published-run)", "[run](../findings.md)"),
        ("[how](../book/guide/contributing.md#a)", "[how](../guide/contributing.md#a)"),
        ("([model](02_model.ipynb))", "([model](02_model.ipynb))"),
        ("[web](https://example.org/book/a.md)", "[web](https://example.org/book/a.md)"),
    ],
)
def test_citations_and_links_become_the_books_in_prose_alone(written, shown):
    notebook = new_notebook(cells=[new_markdown_cell(written), new_code_cell(written)])
    assert [cell.source for cell in with_book_links(notebook).cells] == [shown, written]


def test_a_verdict_goes_at_the_end_of_its_section():
    cells = [new_markdown_cell("## One\n\nText."), new_code_cell("# a comment")]
    notebook = new_notebook(cells=[*cells, new_markdown_cell("More.\n\n## Two\n\n## Three")])
    for heading, label in [("Two", "b"), ("One", "a"), ("One", "c")]:
        add_to_section(notebook, heading, label, label.upper())
    words = " ".join(cell.source for cell in notebook.cells).split()
    assert " ".join(words) == "(a)= (c)= ## One Text. # a comment More. A C (b)= ## Two B ## Three"
    with pytest.raises(OnevecError, match="no section 'Four'"):
        add_to_section(notebook, "Four", "d", "D")
