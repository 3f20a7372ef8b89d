"""Titles and value labels, from a statistics package's file to every result."""

import io
from html import escape

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pyreadstat
import pytest
from numpy.testing import assert_allclose

import catclust as cc

TITLE, NORTH = "Where <b>do</b> you $live$?", "North & <i>$East$"
GROUPS = np.arange(60) % 2


@pytest.fixture(scope="module", params=["sav", "dta"])
def survey(request, tmp_path_factory):
    rng, path = np.random.default_rng(0), str(tmp_path_factory.mktemp("survey") / "file")
    columns = {"q1": 1 + GROUPS, "q2": 1 + 4 * GROUPS + rng.integers(3, size=60)}
    columns |= {"age": rng.normal(30 + 30 * GROUPS), "left": GROUPS, "unused": GROUPS}
    getattr(pyreadstat, f"write_{request.param}")(
        pd.DataFrame(columns, dtype=float),
        path,
        column_labels={"q1": TITLE, "q2": "Trust", "left": "Churn", "unused": "Spare"},
        variable_value_labels={
            "q1": {1: NORTH, 2: "South"},
            "q2": {1: "None", 7: "Complete"},
            "left": {0: "Stayed", 1: "Gone"},
        },
    )
    frame, meta = getattr(pyreadstat, f"read_{request.param}")(path)
    assert meta.column_names_to_labels["age"] is None
    titles, labels = meta.column_names_to_labels, meta.variable_value_labels
    return frame.drop(columns="unused"), cc.Schema(titles=titles, value_labels=labels)


def test_labels_change_the_words_and_no_figure(survey):
    frame, schema = survey
    plain, told = (cc.describe(frame, GROUPS, schema=s, outcomes=["left"]) for s in (None, schema))
    texts = {trait.column: trait.text for trait in told.traits if trait.cluster == 0}
    assert texts["q1"] == f"{TITLE} is {NORTH} in 100% (50% overall)"
    assert texts["q2"].startswith("Trust averages")
    assert texts["q2"].endswith("where 1 is None and 7 is Complete")
    assert told.outcomes[0].text == "Churn is Stayed in 100% (50% overall)"
    assert told.importance == plain.importance
    assert_allclose([told.radius, told.spread], [plain.radius, plain.spread])


def test_a_saved_segmentation_shows_them_as_text(survey):
    frame, schema = survey
    file = io.BytesIO()
    cc.save(cc.segment(frame, 2, outcomes=["left"], schema=schema, random_state=0), file)
    found = cc.load(io.BytesIO(file.getvalue()))
    assert found.model_.schema_.value_labels == schema.value_labels
    for page in (found.to_html(), found._repr_html_()):
        text = page.replace("&#39;", "'")
        assert all(escape(words) in text for words in (TITLE, NORTH, "Churn"))
        assert "<b>do" not in text
        assert "q1" not in text
    ax = cc.plot.profiles(found)
    (tick,) = (tick for tick in ax.get_yticklabels() if tick.get_text().startswith(TITLE))
    assert not tick.get_parse_math()
    plt.close(ax.figure)
    assert TITLE in repr(cc.describe(frame, found))


def test_outliers_are_listed_with_them(survey):
    frame, schema = survey
    odd = cc.outliers(frame.assign(q1=[2, *frame["q1"][1:]]), GROUPS, schema=schema)
    assert odd.columns[0, 0] == "q1"
    assert f"{TITLE} (South)" in repr(odd).splitlines()[1]


def test_codes_match_however_they_are_typed():
    schema = cc.Schema(nominal="all", value_labels={"q": {1.0: "Yes"}})
    for codes in ([1, 2], ["1", "2"], [1.0, 2.0]):
        assert "q is Yes" in cc.describe({"q": codes}, [0, 1], schema=schema).traits[0].text


@pytest.mark.parametrize(
    "arguments", [{"titles": ["a"]}, {"titles": {"a": 1}}, {"value_labels": {"a": "Yes"}}]
)
def test_other_shapes_are_refused(arguments):
    with pytest.raises(TypeError, match=next(iter(arguments))):
        cc.Schema(**arguments)
