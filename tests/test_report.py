from html.parser import HTMLParser

import numpy as np
import pytest

import catclust as cc


class Page(HTMLParser):
    """What a browser would make of a report: its tags, attributes, text and table rows."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.rows, self.text = set(), set(), [[]], ""
        self.feed(html)
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)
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
    assert found.selection_.reason in page.text


def test_users_text_stays_text_and_nothing_is_fetched():
    odd = ["<script>alert(1)</script>", '"><img src=x>', "$x_$ {{ 7 * 7 }} 日本"]
    X = dict.fromkeys(odd, odd * 10) | {"<iframe>": [f"u{i}" for i in range(30)]}
    found = cc.segment(X, outcomes=odd[:1], random_state=0)
    page = Page(found.to_html(title="</title><svg>", names=odd))
    assert all(text in page.text for text in [*odd, "<iframe>", "</title><svg>"])
    assert not page.tags & {"script", "img", "iframe", "svg", "link"}
    assert not page.attributes & {"src", "href"}


def test_one_group_and_shaky_segments_are_called_so():
    X = np.random.default_rng(0).integers(3, size=(200, 6)).astype(str)
    assert "any split would be arbitrary" in Page(cc.segment(X, random_state=0).to_html()).text
    assert "tentative" in Page(cc.segment(X, 4, random_state=0).to_html()).text


def test_bad_names_leave_the_file_alone(found, tmp_path):
    (path := tmp_path / "report.html").write_text("old")
    with pytest.raises(ValueError, match="each of the 2 segments"):
        found.to_html(path, names=["only one"])
    assert path.read_text() == "old"
