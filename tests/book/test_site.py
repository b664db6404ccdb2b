"""The published book: how it builds, and how it looks and behaves in a real browser."""

import os
import re
import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from pathlib import Path
from threading import Thread

import nbformat
import pytest
from chapters import python
from playwright.sync_api import expect, sync_playwright

from onevec.study import notebooks, project

BROWSER = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), ""
)
OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
FAULTS = Path(__file__).with_name("faults.js").read_text("utf-8")
PHONE, DESKTOP = 390, 1280


@pytest.fixture
def site(published_book):
    return published_book / "html"


@pytest.fixture
def page():
    """It fails on any script error, and on any request that is not for one of the book's files."""
    if not BROWSER and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    errors = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER, args=OFFLINE)
        page = browser.new_page(offline=True, has_touch=True, reduced_motion="reduce")
        page.on("pageerror", lambda error: errors.append(f"{page.url}: {error}"))
        page.on("request", lambda r: r.url.startswith("http") and errors.append(r.url))
        yield page
    assert not errors, errors


def open_page(page, path, width=DESKTOP):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(path.as_uri())
    page.evaluate("async () => { await window.MathJax?.startup?.promise }")


def test_every_page_fits_and_can_be_read(page, site):
    faults = []
    for path in sorted(site.rglob("*.html")):
        if path.relative_to(site).parts[0].startswith(("_", "index", "genindex", "search")):
            continue
        open_page(page, path)
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        for width, theme in product([DESKTOP, PHONE], ["light", "dark"]):
            page.set_viewport_size({"width": width, "height": 800})
            faults += [f"{path.stem}, {width}, {theme}: {f}" for f in page.evaluate(FAULTS, theme)]
    assert not faults, "\n".join(faults)


def test_a_figure_opens_large_and_a_solution_unfolds(page, site):
    open_page(page, site / "chapters/00_vae.html", PHONE)
    page.locator("figure img").first.click()
    assert page.locator("dialog.enlarged img").bounding_box()["width"] > 2 * PHONE
    page.get_by_role("button", name="Close").click()
    expect(page.locator("dialog.enlarged")).to_be_hidden()

    answer = page.locator(".cell_output", has_text="The closed form gives 2.32")
    expect(answer).to_be_hidden()
    page.get_by_text("Show the solution").first.click()
    expect(answer).to_be_visible()
    page.locator(".bd-article a", has=page.locator(".std-term")).first.click()
    assert "glossary.html#term-" in page.url


def test_a_wide_table_keeps_the_names_of_its_rows_in_view_on_a_phone(page, site):
    open_page(page, site / "chapters/11_crosslingual.html", PHONE)
    box = page.locator(".result-table.pinned", has_text="ntrex").first
    box.evaluate("box => box.scrollTo({left: 200, behavior: 'instant'})")
    task, language, score = (box.locator("tbody td").nth(n).bounding_box() for n in range(3))
    assert task["x"] == pytest.approx(box.bounding_box()["x"], abs=2)
    assert language["x"] == pytest.approx(task["x"] + task["width"], abs=2)
    assert score["x"] < language["x"]


def test_the_explorer_works_with_no_kernel(page, site):
    open_page(page, site / "chapters/18_explore.html", PHONE)
    expect(page.locator(".run-note", has_text="This page has no kernel")).to_be_visible()
    chart, keys = (
        page.locator(".explore-map"),
        {"tense": "past", "length": "words", "language": "hu"},
    )
    fills = set()
    for by, key in keys.items():
        chart.locator("select").select_option(by)
        expect(chart.locator(".legend")).to_contain_text(key)
        fills.add(chart.locator("circle").first.get_attribute("fill"))
    assert len(fills) == len(keys)
    chart.locator("svg").hover()
    pointed = chart.locator(".pointed").inner_text()
    chart.locator("svg").click()
    expect(chart.locator(".chosen b")).to_have_text(pointed)
    expect(chart.locator(".chosen li")).to_have_count(5)

    for label, last in {"Share": "1.0", "Seed": "4", "Noise": "4.0", "β": "1"}.items():
        box = page.locator(".explore-frames", has=page.locator("label", has_text=label))
        before = box.locator("[data-frame]:visible").inner_text()
        box.locator("input").press("End")
        expect(box.locator("output")).to_have_text(last)
        assert box.locator("[data-frame]:visible").inner_text() != before


def test_the_map_answers_a_finger_the_keyboard_and_a_search(page, site):
    open_page(page, site / "chapters/18_explore.html", PHONE)
    chart = page.locator(".explore-map")
    svg, chosen = chart.locator("svg"), chart.locator(".chosen b")
    for x, y in product([60.4, 170.5, 240.6], [50.5, 120.4, 190.6]):
        svg.tap(position={"x": x, "y": y})
        expect(chart.locator(".pointed")).to_have_text(chosen.inner_text())

    page.set_viewport_size({"width": DESKTOP, "height": 720})
    chart.get_by_label("Find").fill("ALLOMAS")
    expect(chart.locator(".chosen li", has_text="állomás").first).to_be_visible()
    page.keyboard.press("Enter")
    expect(chosen).to_contain_text("állomás")
    assert chart.bounding_box()["height"] < 600

    ring, places = chart.locator("g circle"), []
    for key in ("ArrowLeft", "ArrowRight", "ArrowRight"):
        svg.press(key)
        places.append(float(ring.get_attribute("cx")))
    assert places[0] < places[1] < places[2] and page.url.endswith("18_explore.html")
    page.keyboard.press("Tab")
    neighbour = page.locator(":focus").inner_text()
    page.keyboard.press("Enter")
    expect(chosen).to_have_text(neighbour)


def test_the_published_book_builds_from_stored_results_alone(published_book):
    build, site = published_book, published_book / "html"
    beside = {path.name for path in build.parents[1].iterdir()}
    assert beside - {".lock", "printed"} == {"book"}  # those two are the fixture's
    tasks = (site / "chapters/08_tasks.html").read_text("utf-8")
    assert "read from the record of the published run" in tasks
    assert not (build / "steps").exists()
    findings = (site / "findings.html").read_text("utf-8")
    (linked,) = re.findall(r'href="(\S+/scores.csv)"', findings)
    assert (site / linked).read_bytes() == (build / "scores.csv").read_bytes()
    tables = [f"tables/{path.name}" for path in project.RESULTS.glob("tables/*")]
    for name in ("scores.csv", *tables):
        assert (build / name).read_bytes() == (project.RESULTS / name).read_bytes(), name


def test_a_page_offers_its_notebook_exactly_as_the_checkout_has_it(site):
    uses = sorted(project.USES.glob("*.ipynb"))
    for folder, sources in {"chapters": notebooks.chapters(), "use": uses}.items():
        offered = sorted(path.name for path in (site / "_sources" / folder).iterdir())
        assert offered and offered == [path.name for path in sources]
        for source in sources:
            page = (site / folder / f"{source.stem}.html").read_text("utf-8")
            (link,) = set(re.findall(r'href="(\S+\.ipynb)"', page))
            assert link == f"../_sources/{folder}/{source.name}"
            assert (site / folder / link).read_bytes() == source.read_bytes(), source.name


@pytest.fixture
def served(site):
    """A browser downloads only from a server."""
    handler = partial(SimpleHTTPRequestHandler, directory=site)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_downloaded_chapter_runs_from_an_installed_wheel(page, served, tmp_path):
    page = page.context.browser.new_page(reduced_motion="reduce")  # one that is not offline
    page.goto(f"{served}/chapters/02_model.html")
    page.get_by_label("Download this page").click()
    with page.expect_download() as download:
        page.get_by_role("link", name=".ipynb").click()
    (folder := tmp_path / "Downloads").mkdir()
    download.value.save_as(folder / "02_model.ipynb")

    def succeeds(*command, **options):
        done = python("-m", *command, **options)
        assert done.returncode == 0, done.stderr[-3000:]

    succeeds("hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=project.ROOT)
    (wheel,), installed = tmp_path.glob("*.whl"), tmp_path / "site-packages"
    succeeds("pip", "install", "--no-deps", "--no-index", "--target", installed, wheel)
    # A last cell says whose code and earlier chapters the kernel used.
    notebook = nbformat.read(folder / "02_model.ipynb", 4)
    where = "from onevec.study import project\nprint(project.NOTEBOOKS)"
    notebook.cells.append(nbformat.v4.new_code_cell(where))
    nbformat.write(notebook, folder / "02_model.ipynb")
    environment = os.environ | {"PYTHONPATH": str(installed)}
    succeeds("papermill", "02_model.ipynb", "out.ipynb", cwd=folder, env=environment)

    printed = nbformat.read(folder / "out.ipynb", 4).cells[-1].outputs[0].text
    assert Path(printed.strip()) == installed / "onevec/project/notebooks"
    assert (folder / "runs/sample/notebooks/01_corpus.ipynb").exists()
    assert (folder / "runs/sample/results/untrained.json").exists()
