"""The report in headless Chromium, on a phone and a desktop. `make test-browser` runs this."""

from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import catclust as cc

FAULTS = Path(__file__).with_name("faults.js").read_text()
MARKUP = ["<script>alert(1)</script>", '"><img src=x>', "</text></svg><iframe>", "{{ 7 * 7 }} &lt;"]
QUESTION = (
    "Thinking of the last twelve months, and of every shop that you used, " * 4 + "how often?"
)
WORD = "Donaudampfschifffahrtsgesellschaft" * 4


def survey():
    X, _ = cc.datasets.make_survey(random_state=0)
    weight = X.pop("weight")
    found = cc.segment(X, sample_weight=weight, background=["age", "region"], random_state=0)
    names = ["Bargain hunters", "Loyalists", "Early adopters"]
    return found.to_html(title="Shoppers", names=names), [*names, *X]


def cohort():
    X, y = cc.datasets.load_heart("pandas")
    found = cc.segment(X, outcomes={"disease": y}, random_state=0)
    return found.to_html(statistics=found.fit_statistics(X, random_state=0)), list(X)


def households():
    X, _ = cc.datasets.make_households(random_state=0)
    return cc.segment(X, 4, random_state=0).to_html(), list(X)


def many_clusters():
    X, _ = cc.datasets.make_clusters(400, 14, n_numeric=2, missing=0.2, random_state=0)
    return cc.describe(X, cc.KPrototypes(14, random_state=0).fit(X)).to_html(), ["Segment 13"]


def users_text():
    texts = [*MARKUP, QUESTION, WORD]
    X = {text: np.repeat(texts, 10) for text in texts}
    about = cc.describe(X, X[WORD], outcomes=texts[:1])
    return about.to_html(title=WORD + MARKUP[0], names=texts), texts


def one_group():
    X = np.random.default_rng(0).integers(3, size=(200, 6)).astype(str)
    return cc.segment(X, random_state=0).to_html(), ["one group"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        # Chromium's sandbox does not start as root, and only pages written here are opened.
        yield playwright.chromium.launch(executable_path="/usr/bin/chromium", args=["--no-sandbox"])


@pytest.fixture
def page(browser):
    with browser.new_context(offline=True) as context:
        yield context.new_page()


@pytest.mark.parametrize("job", [survey, cohort, households, many_clusters, users_text, one_group])
def test_a_report_shows_all_its_text_and_nothing_else(job, page, tmp_path):
    html, texts = job()
    (path := tmp_path / f"{job.__name__}.html").write_text(html, "utf-8")
    requests, messages = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))
    page.goto(path.as_uri())
    for width in (320, 390, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        page.screenshot(path=tmp_path / f"{job.__name__}-{width}.png", full_page=True)
        assert page.evaluate(FAULTS) == [], f"at {width} px"
    shown = page.inner_text("body")
    assert [text for text in texts if text not in shown] == []
    assert (requests, messages) == ([path.as_uri()], [])


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ("<p style='width:500px'>wide", "page overflows"),
        (f"<p style='overflow:hidden'>{WORD}", "clipped"),
        (f"<p style='overflow:hidden;height:1em'>{QUESTION}", "clipped"),
        ("<svg width=20 height=20><text y=15>a long label</text></svg>", "clipped"),
        ("<p style='width:10px'>spills", "clipped"),
        ("<iframe></iframe>", "markup"),
        ("<b onclick=''>text</b>", "markup"),
    ],
)
def test_each_fault_is_noticed(body, fault, page):
    page.set_viewport_size({"width": 320, "height": 800})
    page.set_content(f"<!doctype html>{body}")
    assert any(found.startswith(fault) for found in page.evaluate(FAULTS))
