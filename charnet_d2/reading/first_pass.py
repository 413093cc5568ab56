"""Finds candidates by passes over the whole picture, at the scales that it needs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from .. import geometry as geo
from ..decoding.candidates import Candidate, read_words
from ..decoding.words import find_words
from .network import Network, run_padded
from .selection import select
from .settings import ReadingSettings
from .views import View, scale_to, side_by_side, view_of

# Heights of words in a pass:
_SMALL_PRINT, _COMFORTABLE_PRINT = 12, 17  # often missed, and found best
_TALLEST_WORD = 70  # that a pass finds
_OVERVIEW_SHRINK = 4  # so that a word too tall for one pass is comfortable in the next

_FRAME, _FRAMED_SIDE = 12, 160  # Text may fill a small picture, and the network needs some background round it.
_MOST_MEGAPIXELS = 6.0  # bounds the memory
_SMALL_WORDS_FOR_ZOOM = 20  # With so many, more are likely where the pass saw nothing.
_LEAST_ZOOM = 1.2  # A pass that is larger by less finds nothing new.
_SHRUNK = 2 / 3  # At a larger scale, print too small for the pass is hardly legible in the picture either.
_CLOSE_UP, _CLOSE_UP_ZOOM = np.array([640, 128]), 2.5  # a few lines of a dozen words
_INNER = np.array([0.47, 0.45])  # of its size, from its middle
_MOST_CLOSE_UPS, _CLOSE_UP_ROUNDS = 4, 3  # A round then costs a fraction of the pass.


def first_pass(network: Network, images: Sequence[np.ndarray], settings: ReadingSettings) -> list[list[Candidate]]:
    """For each picture, all that its passes find. The same word may come from several."""
    wanted = [(i, scale) for i, image in enumerate(images) for scale in scales(image, settings)]
    views = [view_of(images[i], scale, usual_sides=settings.adaptive) for i, scale in wanted]
    found: list[list[Candidate]] = [[] for _ in images]
    for (index, _), candidates in zip(wanted, _run(network, [[view] for view in views], settings), strict=True):
        found[index] += candidates
    if settings.adaptive:
        smallest = {index: view for (index, _), view in zip(wanted, views, strict=True)}
        # A picture's overviews share one run, since a run's fixed cost is that of a small overview.
        overviews = {index: row for index, view in smallest.items() if (row := _overviews(view))}
        huge = dict(zip(overviews, _run(network, list(overviews.values()), settings, _SMALL_PRINT), strict=True))
        found = [_zoom(network, image, found[i], settings) + huge.get(i, []) for i, image in enumerate(images)]
    return found


def scales(image: np.ndarray, settings: ReadingSettings) -> list[float]:
    """Largest first."""
    # Larger pictures tend to hold finer print, so their passes grow too, if more slowly.
    growth = max(1 / scale_to(image, 1.0), 1) if settings.adaptive else 1
    areas = (min(area * growth, max(area, _MOST_MEGAPIXELS)) for area in settings.megapixels)
    factors = {min(scale_to(image, area), settings.max_enlargement) for area in areas}
    return sorted(factors, reverse=True) if min(image.shape[:2]) >= geo.STRIDE else []


def _run(
    network: Network, rows: Sequence[Sequence[View]], settings: ReadingSettings, least_height: float = 0
) -> list[list[Candidate]]:
    """The candidates in each row of views, in the picture's coordinates."""
    framed = [len(row) > 1 or (settings.adaptive and min(row[0].pixels.shape[:2]) < _FRAMED_SIDE) for row in rows]
    sheets = [side_by_side(row, _FRAME * frame) for row, frame in zip(rows, framed, strict=True)]
    passes, found = run_padded(network, [pixels for pixels, _ in sheets], not settings.looks, settings.finder), []
    for row, (_, corners), maps in zip(rows, sheets, passes, strict=True):
        outlines = find_words(maps.words, maps.shape)
        tall = np.array([geo.text_height(polygon) >= least_height for polygon in outlines.polygons], bool)
        polygons = list(compress(outlines.polygons, tall))
        words = read_words(maps, polygons, outlines.scores[tall].tolist(), network.alphabet)
        owners = np.searchsorted(corners[1:, 0], (outlines.anchors[tall, 1] + 2) * geo.STRIDE, "right").tolist()
        found.append([w.moved(partial(row[i].to_picture, corners[i])) for w, i in zip(words, owners, strict=True)])
    return found


def _overviews(view: View) -> list[View]:
    overviews = []
    while min(view.pixels.shape[:2]) > _TALLEST_WORD:
        smaller = view_of(view.pixels, 1 / _OVERVIEW_SHRINK)
        overviews.append(view := smaller._replace(factor=smaller.factor * view.factor))
    return overviews


def _zoom(network: Network, image: np.ndarray, found: list[Candidate], settings: ReadingSettings) -> list[Candidate]:
    """Small print gets more pixels: in close-ups round its traces, or all over if there is much of it."""
    if not found:
        return found
    scale = scales(image, settings)[0]
    centres, traces = np.zeros((0, 2)), found
    close = min(_CLOSE_UP_ZOOM * scale, settings.max_enlargement)
    for left in range(_CLOSE_UP_ROUNDS * (scale < _SHRUNK and close > _LEAST_ZOOM * scale), -1, -1):
        likely = [word for word in found if word.detection >= settings.candidate_threshold]
        heights = np.array([geo.text_height(word.polygon) for word in likely])
        if (heights * scale < _SMALL_PRINT).sum() >= max(_SMALL_WORDS_FOR_ZOOM, len(heights) / 3):
            limit = min(scale_to(image, _MOST_MEGAPIXELS), settings.max_enlargement)
            zoom = min(_COMFORTABLE_PRINT / np.quantile(heights, 0.25), limit)
            if zoom > _LEAST_ZOOM * scale:
                (small,) = _run(network, [[view_of(image, zoom, usual_sides=True)]], settings)
                return [*compress(likely, heights * zoom > _TALLEST_WORD / 2), *small]
        seen, size = len(centres), _CLOSE_UP / close
        for word in sorted(traces * (left > 0), key=lambda word: -word.detection):
            if len(centres) < seen + _MOST_CLOSE_UPS and geo.text_height(word.polygon) * scale < _SMALL_PRINT:
                centre = word.polygon.mean(0)
                if not (np.abs(centres - centre) < size / 3).all(1).any():
                    centres = np.vstack([centres, centre])
        if len(centres) == seen:
            break
        (traces,) = _run(network, [[view_of(image, close, (centre, size)) for centre in centres[seen:]]], settings)
        traces = [w for w in traces if w.detection >= settings.detection_threshold]
        traces = [w for w in traces if geo.text_height(w.polygon) * scale < _COMFORTABLE_PRINT]
        # A word at a close-up's edge may be a piece, and must not displace the whole.
        inner = [(np.abs(w.polygon[:, None] - centres[seen:]) < _INNER * size).all((0, 2)).any() for w in traces]
        doubted = (replace(w, detection=settings.candidate_threshold) for w in traces)
        found = select(
            found + [word if whole else piece for word, piece, whole in zip(traces, doubted, inner, strict=True)]
        )
    return found
