import shutil
import subprocess

import pandas as pd
import pytest

from onevec.study import project, show

PUBLISHED = sorted(project.RESULTS.glob("tables/*.tex"))
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")


def compiled(folder, tables):
    """The log of an article with these tables. Its lines are as short as a journal's."""
    start = r"\documentclass{article}\usepackage{array,graphicx}\begin{document}"
    (folder / "paper.tex").write_text("\n".join([start, *tables, r"\end{document}"]), "utf-8")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, stdin=subprocess.DEVNULL)
    log = done.stdout.decode("utf-8", "replace")
    assert done.returncode == 0, log[-2000:]
    return log


@needs_latex
def test_the_published_tables_fit_the_page_and_have_captions(tmp_path):
    log = compiled(tmp_path, [path.read_text("utf-8") for path in PUBLISHED])
    assert "Overfull" not in log and "too large" not in log
    listed = (tmp_path / "paper.aux").read_text("utf-8")
    assert listed.count(r"\contentsline {table}") == len(PUBLISHED) == 6
    assert all(rf"\newlabel{{tab:{path.stem}}}" in listed for path in PUBLISHED)


@needs_latex
def test_text_stays_text_in_a_cell_a_caption_and_a_note(run, tmp_path):
    run()
    text = r"100% of \undefined & {x_1 $ #"
    rows = pd.DataFrame({text: [text, "[sic] b", "*c"]})
    tables = [show.export("t", rows, caption=c, notes=[text])["t.tex"] for c in (text, "")]
    compiled(tmp_path, tables)


@pytest.mark.parametrize("path", PUBLISHED, ids=lambda path: path.stem)
def test_the_sizes_in_a_published_table_are_numbers(path):
    table = pd.read_csv(path.with_suffix(".csv"))
    assert all(pd.api.types.is_numeric_dtype(table[name]) for name in ("parameters", "width", "n"))
