import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tadoru import TadoruError
from tadoru.core.pictures import svg
from tadoru.core.pictures.chart import Chart, Panel, Series
from tadoru.core.pictures.text import percent, table, visible
from tests.pictures import AWKWARD, assert_printable, parse, texts


def chart(points, name="line", ceiling=math.inf):
    return Chart("Title", "Summary", "x", [Panel("y", [Series(name, points)], ceiling)])


@given(st.text(st.characters(), max_size=12) | st.sampled_from([*AWKWARD.split(), "\ud800"]))
def test_any_text_stays_text(text):
    picture = svg.document(text, text, [svg.group([svg.label(0, 0, text)], tip=text)], 9, 9, text)
    assert texts(picture) == [visible(text)] * 4
    assert_printable(picture + table([[text]], "<"))


def test_only_unprintable_characters_are_escaped():
    assert visible("猫\x1b[0m\n\u202e<👨‍👩‍👧>") == r"猫\x1b[0m\n\u202e" + "<👨‍👩‍👧>"


def test_columns_line_up_with_wide_characters():
    assert table([["猫", "1"], ["abc", "22"]], "<>") == "猫    1\nabc  22"


def test_a_share_is_not_rounded_to_nothing_or_certainty():
    shares = [0, 1e-9, 0.0123, 0.0999, 0.5, 0.995, 0.9999, 1 - 1e-9]
    assert " ".join(map(percent, shares)) == "0% <0.1% 1.2% 10% 50% 99.5% >99.9% 100%"


def test_every_colour_has_a_dark_twin():
    root = parse(chart([(1, 2), (2, 3)]).svg())
    for node in root.iter():
        for paint in "fill", "stroke":
            if node.get(paint, "none") != "none":
                assert f"[{paint}='{node.get(paint)}']" in root.find("style").text


def test_points_lie_where_the_axes_say():
    root = parse(chart([(1, 1000.0), (2, 100.0), (4, 20.0)]).svg())
    dots = [(float(dot.get("cx")), float(dot.get("cy"))) for dot in root.iter("circle")]
    labels = {node.text: node for node in root.iter("text")}
    for (x, y), across, down in zip(dots, ["1", "2", "4"], ["1,000", "100", "20"], strict=True):
        assert (x, y + 4) == pytest.approx(
            (float(labels[across].get("x")), float(labels[down].get("y"))), abs=0.02
        )


@given(st.lists(st.tuples(st.floats(), st.floats()), max_size=4))
def test_any_numbers_give_a_chart_with_every_dot_inside(points):
    root = parse(chart(points).svg())
    for dot in root.iter("circle"):
        assert 0 <= float(dot.get("cx")) <= svg.PAGE_WIDTH
        assert 0 <= float(dot.get("cy")) <= float(root.get("height"))


def test_a_line_leaves_the_panel_at_its_ceiling():
    root = parse(chart([(1, 10.0), (2, 20.0), (3, 1e6)], ceiling=30).svg())
    assert len(list(root.iter("circle"))) == 2
    assert next(root.iter("polyline")).get("points").endswith(",0.0")


def test_the_name_picks_the_format(tmp_path):
    picture = chart([(1, 2)], "猫")
    for name in "a.SVG", "a.html":
        picture.save(tmp_path / name)
    assert "猫" in texts((tmp_path / "a.SVG").read_text("utf-8"))
    page = (tmp_path / "a.html").read_text("utf-8")
    assert page.startswith("<!doctype html>")
    assert picture._repr_svg_() in picture._repr_html_() in page
    with pytest.raises(TadoruError, match=r"end it in \.svg or \.html"):
        picture.save(tmp_path / "a.png")
    assert len(list(tmp_path.iterdir())) == 2
