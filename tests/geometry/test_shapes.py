import numpy as np
import pytest
import shapely
from hypothesis import example, given
from hypothesis import strategies as st

from charnet_d2 import Character, Word
from charnet_d2 import geometry as geo
from charnet_d2.geometry.crops import CROP_HEIGHT, Crop, in_rows, pack
from charnet_d2.text.orientation import character_quads, oriented_polygon

angles = st.floats(-np.pi, np.pi)


def quad(x, y, width, height, angle=0.0):
    return geo.rects_to_quads(np.array([x, y, width, height, np.cos(angle), np.sin(angle)], np.float32))


def arc(sweep, top_points=8, bottom_points=8):
    def side(radius, count):
        turns = np.linspace(-sweep / 2, sweep / 2, count)
        return 200 + radius * np.stack([np.sin(turns), -np.cos(turns)], 1)

    return geo.join_rails(side(120, top_points), side(90, bottom_points))


def test_a_quad_starts_at_the_texts_top_left():
    assert quad(10, 20, 8, 4).tolist() == [[6, 18], [14, 18], [14, 22], [6, 22]]
    assert quad(10, 20, 8, 4, np.pi / 2) == pytest.approx(np.array([[12, 16], [12, 24], [8, 24], [8, 16]]))


@given(st.floats(1, 300), st.floats(1, 100), angles)
def test_rects_and_quads_round_trip(width, height, angle):
    corners = quad(50, 60, width, height, angle)
    assert geo.quads_to_rects(corners) == pytest.approx([50, 60, width, height, np.cos(angle), np.sin(angle)], abs=1e-3)
    assert geo.signed_area(corners) == pytest.approx(width * height, rel=1e-3)


@given(st.floats(3, 90), st.floats(3, 40), angles)
def test_cover_agrees_with_shapely(width, height, angle):
    corners = quad(31.3, 28.1, width, height, angle)
    cells = geo.cover(geo.quads_to_rects(corners)[None], np.array([0, 0, 64, 48]))
    covered = np.zeros((12, 16), bool)
    covered[cells.row, cells.column] = True
    centres = np.meshgrid(np.arange(2, 64, 4), np.arange(2, 48, 4))
    assert covered[shapely.contains_xy(shapely.Polygon(corners).buffer(-0.01), *centres)].all()
    assert not covered[~shapely.contains_xy(shapely.Polygon(corners).buffer(0.01), *centres)].any()


@given(st.floats(-1, 1), st.integers(0, 3), st.booleans())
def test_any_start_corner_and_winding_give_the_same_polygon(angle, start, reverse):
    corners = quad(100, 100, 70, 20, angle)
    drawn = np.roll(corners[::-1] if reverse else corners, start, axis=0)
    assert oriented_polygon(Word("coffee", drawn)) == pytest.approx(corners)
    assert character_quads([drawn], [corners])[0] == pytest.approx(corners)


@given(angles, st.integers(0, 3))
def test_character_boxes_settle_the_direction(angle, start):
    corners, step = quad(100, 100, 40, 20, angle), 10 * np.array([np.cos(angle), np.sin(angle)])
    chars = tuple(Character("a", quad(*(100 + side * step), 20, 20, angle)) for side in (-1, 1))
    assert oriented_polygon(Word("aa", np.roll(corners, start, axis=0), chars=chars)) == pytest.approx(corners)


@given(st.floats(1, 3), st.integers(4, 9), st.integers(4, 9), st.integers(0, 17), st.booleans())
@example(1.0, 4, 7, 0, False)
@example(1.0, 9, 9, 3, True)
def test_curves_with_any_point_count_run_left_to_right(sweep, top_points, bottom_points, start, reverse):
    outline = arc(sweep, top_points, bottom_points)
    polygon = oriented_polygon(Word("restaurant", np.roll(outline[::-1] if reverse else outline, start, axis=0)))
    assert polygon[[0, -1]] == pytest.approx(outline[[0, -1]], abs=0.01)
    assert geo.rails(polygon)[0][-1] == pytest.approx(outline[top_points - 1], abs=0.01)


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1, max_size=9))
def test_bow_ties_and_collapsed_polygons_stay_finite(points):
    polygon = oriented_polygon(Word("text", 5 * np.array(points, np.float32)))
    crop = Crop(polygon)
    assert np.isfinite(crop.from_picture(polygon)).all()
    assert crop.cut(np.zeros((50, 50, 3), np.uint8)).shape == (CROP_HEIGHT, crop.width, 3)


@pytest.mark.parametrize("polygon", [quad(200, 200, 150, 30, 2.0), quad(200, 200, 300, 150, 0.2), arc(2.5)])
def test_a_crop_shows_each_point_where_it_maps_it(polygon):
    crop = Crop(polygon)
    place = np.array([[0.3 * crop.width, 11.0]])
    x, y = crop.to_picture(place)[0]
    assert crop.from_picture(np.array([[x, y]])) == pytest.approx(place, abs=1.5)
    rows, columns = np.mgrid[:400, :400] + 0.5
    spot = np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 50) * 255
    pixels = crop.cut(spot.astype(np.uint8)[..., None].repeat(3, 2))[..., 0]
    assert np.argwhere(pixels > pixels.max() - 20).mean(0)[::-1] + 0.5 == pytest.approx(place[0], abs=0.7)


@given(st.lists(st.integers(10, 1500), max_size=30), st.sampled_from([0, 4]))
def test_rows_are_filled_in_order_and_only_a_lone_crop_overflows_one(lengths, gap):
    crops = [Crop(geo.rects_to_quads(np.float32([0, 0, length, 24, 1, 0])), stretch=1) for length in lengths]
    rows = in_rows(crops, gap)
    assert [crop for row in rows for crop in row] == crops
    used = [sum(crop.width + gap for crop in row) for row in rows]
    assert all(length <= 1024 or len(row) == 1 for length, row in zip(used, rows, strict=True))
    assert all(length + following[0].width + gap > 1024 for length, following in zip(used, rows[1:], strict=False))


def test_packing_wraps_rows():
    canvas, corners = pack([np.full((CROP_HEIGHT, width, 3), width, np.uint8) for width in (60, 40, 12)], 100)
    assert corners.tolist() == [[0, 0], [60, 0], [0, CROP_HEIGHT]]
    assert canvas[[0, 0, CROP_HEIGHT], [59, 60, 11], 0].tolist() == [60, 40, 12]
