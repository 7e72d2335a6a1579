"""The report in headless Chromium."""

import shutil
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright

import netgraph as ng

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
NAMES = ["</script>", "a:b", "x\\", "größe", "<img src=x onerror=alert(1)>", "{{ 1 + 1 }}"]

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def opened(browser):
    """Opens a report offline, and fails if it logs an error or asks for another file."""
    context, faults = browser.new_context(offline=True), []

    def open_(path, width=1200):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        for event in ("pageerror", "console", "dialog"):
            page.on(event, lambda fault: faults.append(fault))
        page.on("request", lambda request: request.url == path.as_uri() or faults.append(request))
        page.goto(path.as_uri())
        page.wait_for_selector(".canvas[style]")
        return page

    yield open_
    context.close()
    assert not faults


@pytest.fixture(scope="module")
def adder(specs, tmp_path_factory):
    result = ng.train(ng.load(specs / "adder-sigma-pi.json"))
    return result, result.report(tmp_path_factory.mktemp("adder") / "report.html")


def test_the_switch_shows_what_was_removed(opened, adder):
    result, path = adder
    page = opened(path)
    weights = page.locator(".canvas > svg:visible .edge.weight")
    expect(weights).to_have_count(result.network.n_weights)
    page.get_by_role("switch").check()
    expect(weights).to_have_count(result.start.n_weights)


def test_hovering_gives_a_weight_and_a_gain(opened, adder):
    result, path = adder
    page = opened(path)
    page.locator(".canvas > svg:visible .node.unit ellipse").first.hover(force=True)
    expect(page.get_by_role("tooltip")).to_contain_text("gain 1")
    page.locator(".canvas > svg:visible .edge.weight text").first.hover(force=True)
    edge, weight = page.get_by_role("tooltip").inner_text().split("\nweight ")
    source, unit = edge.split(" → ")
    factors = tuple(source.split(" \N{MULTIPLICATION SIGN} "))
    expected = result.network.graph.edges[factors if len(factors) > 1 else source, unit]["weight"]
    assert float(weight.replace("\N{MINUS SIGN}", "-")) == pytest.approx(expected, rel=1e-5)


def test_the_picture_zooms_moves_and_fits_again(opened, adder):
    page = opened(adder[1])
    box = page.locator(".canvas > svg:visible").bounding_box
    first = box()
    page.get_by_label("Zoom in").click()
    assert box()["width"] == pytest.approx(1.4 * first["width"], rel=0.01)
    page.locator(".canvas").hover()
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    page.wait_for_function(
        "least => document.querySelector('.canvas > svg').clientWidth > least",
        arg=1.5 * first["width"],
    )
    left = box()["x"]
    page.mouse.move(600, 500)
    page.mouse.down()
    page.mouse.move(550, 500)
    page.mouse.up()
    assert box()["x"] == pytest.approx(left - 50, abs=1)
    page.get_by_role("button", name="Fit").click()
    assert box()["width"] == pytest.approx(first["width"], rel=0.01)


def test_names_stay_text_and_a_narrow_page_does_not_overflow(opened, tmp_path):
    title = "".join(NAMES) + "\a" + "w" * 60
    outputs = [{"name": "<b>", "classes": NAMES[:2], "unit": "y"}, {"name": "&amp;", "unit": "z"}]
    layers = [
        {"name": "<h>", "activation": "tanh"},
        {"name": "o", "units": ["y", "z"], "activation": "linear"},
    ]
    network = ng.Network({"name": title, "inputs": NAMES, "outputs": outputs, "layers": layers})
    random = np.random.default_rng(0)
    table = dict(zip([*NAMES, "&amp;"], random.normal(size=(7, 40)), strict=True))
    table = pl.DataFrame(table | {"<b>": NAMES[:2] * 20})
    settings = {"gain": {}, "stop": {"epochs": 5}}
    study = ng.sweep(network, table, seeds=2, grid={"<h>.activation": ["tanh", "relu"]}, **settings)
    for source in (ng.train(network, table, **settings), study):
        page = opened(source.report(tmp_path / "report.html"), width=380)
        assert page.title().startswith("</script>a:bx\\größe<img")
        assert page.locator(".node.input text").all_text_contents() == NAMES
        assert page.locator(".shaded th[scope=row]").all_inner_texts() == NAMES[:2]
        assert {"<b>", "&amp;"} <= set(page.locator("h3").all_inner_texts())
        assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
    texts = ElementTree.parse(study.plot(tmp_path / "plot.svg")).getroot().itertext()
    assert "<h>.activation=relu" in texts
