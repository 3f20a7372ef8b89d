from html.parser import HTMLParser

import numpy as np
import pytest

import catclust as cc
from tests.saved import FOLDER


class Page(HTMLParser):
    """What a browser would make of a report: its tags, attributes, text and table rows."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.rows, self.text = set(), set(), [[]], ""
        self.links, self.dots = [], []
        self.feed(html)
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)
        self.links += [value for name, value in attrs if name == "href"]
        self.dots += [[]] * (tag == "g")
        if tag == "circle":
            self.dots[-1].append([float(value) for _, value in attrs])
        self.rows += [[]] * (tag == "tr")

    def handle_endtag(self, tag):
        self.rows += [[]] * (tag == "tr")

    def handle_data(self, data):
        self.text += data
        self.rows[-1] += [data.strip()] * bool(data.strip())


@pytest.fixture(scope="module")
def found(heart):
    return cc.segment(heart[0], outcomes={"sick": heart[1]}, random_state=0)


def test_the_report_has_the_figures_of_the_rows(found, heart, tmp_path):
    X, y = heart
    found.to_html(tmp_path / "report.html", title="Patients")
    page = Page((tmp_path / "report.html").read_text("utf-8"))
    assert "Patients The 303 rows fall into 2 segments" in page.text
    members = np.eye(2)[found.labels_].T
    risks = np.linalg.solve(members @ found.predict_proba(X), members @ y)  # by BCH
    for c in range(2):
        assert f"{np.sum(found.labels_ == c)} rows" in page.text
        assert f"sick is 1 in {risks[c]:.0%} (46% overall), 95% interval" in page.text
    means = *X["max HR"].groupby(found.labels_).mean(), X["max HR"].mean()
    assert ["max HR", ": mean", *(f"{mean:.0f}" for mean in means)] in page.rows
    assert [row[-1] for row in page.rows if row[:2] == ["sick", ": 1"]] == ["46%"]
    assert found.selection_.reason in page.text


def test_users_text_stays_text_and_nothing_is_fetched():
    odd = ["<script>alert(1)</script>", '"><img src=x>', "$x_$ {{ 7 * 7 }} 日本"]
    X = dict.fromkeys(odd, odd * 10) | {"<iframe>": [f"u{i}" for i in range(30)]}
    found = cc.segment(X, outcomes=odd[:1], random_state=0)
    page = Page(found.to_html(title="</title><svg>", names=odd))
    assert all(text in page.text for text in [*odd, "<iframe>", "</title><svg>"])
    assert not page.tags & {"script", "img", "iframe", "link"}
    assert "src" not in page.attributes
    assert all(link.startswith("#") for link in page.links)


def test_one_group_and_shaky_segments_are_called_so():
    X = np.random.default_rng(0).integers(3, size=(200, 6)).astype(str)
    assert "any split would be arbitrary" in Page(cc.segment(X, random_state=0).to_html()).text
    assert "tentative" in Page(cc.segment(X, 4, random_state=0).to_html()).text


def test_bad_names_leave_the_file_alone(found, tmp_path):
    (path := tmp_path / "report.html").write_text("old")
    with pytest.raises(ValueError, match="each of the 2 segments"):
        found.to_html(path, names=["only one"])
    assert path.read_text() == "old"


def test_a_loaded_result_writes_the_same_page(found, tmp_path):
    cc.save(found, tmp_path / "found.catclust")
    assert cc.load(tmp_path / "found.catclust").to_html() == found.to_html()


def test_a_file_of_format_1_still_has_a_report():
    pages = [cc.load(file).to_html() for file in FOLDER.glob("format1/[sS]egment*.catclust")]
    assert pages
    assert all("How this was made" in page and "Full profile" not in page for page in pages)


def test_latent_classes_have_their_statistics(found, heart):
    fit = found.fit_statistics(heart[0], n_starts=2, random_state=0)
    brief, whole = Page(found.to_html()), Page(found.to_html(statistics=fit))
    assert ["BIC", f"{fit.bic:,.1f}"] in brief.rows
    assert "Bivariate residual" in whole.text
    assert "Bivariate residual" not in brief.text
    assert "BIC" in Page(cc.describe(heart[0], found.model_).to_html()).text


def test_any_clusterer_has_a_report(heart):
    model = cc.KPrototypes(3, schema=cc.Schema(ignore=["age"]), random_state=0).fit(heart[0])
    page = Page(cc.describe(heart[0], model).to_html())
    assert ["age", "Set aside"] in page.rows
    assert len(page.dots) == 3
    assert not [word for word in ("resampled", "latent") if word in page.text]


def test_weights_gaps_and_small_bases_are_told():
    X = {"q": ["yes"] * 40 + ["no"] * 10 + [None] * 30}
    labels, weights = ["old"] * 40 + ["young"] * 40, [100.7] * 40 + [302.1] * 40
    page = Page(cc.describe(X, labels, sample_weight=weights).to_html())
    assert "The effective sample size is 64." in page.text
    assert "40 rows · 75% weighted" in page.text
    assert ["q", "Used", "56%", "10", "small"] in page.rows
    assert ["Base", "40", "10†", "50"] in page.rows
    assert ["yes", "100% ▲", "175", "0% ▼", "0", "57%"] in page.rows


def test_the_map_parts_the_segments_and_ignores_outcomes():
    rng, labels = np.random.default_rng(0), np.arange(4000) % 2
    X = {name: rng.normal(10 * labels) for name in "ab"}
    page = Page(cc.describe(X, labels).to_html())
    left, right = sorted(sorted(x for x, _, _ in dots) for dots in page.dots)
    assert left[-1] < right[0]
    assert "A random 3,000 rows" in page.text
    with_outcome = cc.describe(X | {"c": rng.normal(size=4000)}, labels, outcomes=["c"])
    assert Page(with_outcome.to_html()).dots == page.dots
