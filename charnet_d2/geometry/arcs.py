"""Fits a circle to curved text."""

import numpy as np

from . import shapes as geo

_LEAST_SWEEP = 0.35  # radians; a flatter arc fits a straight crop
# In heights:
_LEAST_BOW = 0.05  # less is noise in the characters' boxes
_LEAST_RADIUS = 1.2  # no text bends tighter
_REACH = 2.5  # past each end: three or four characters
_KNOT_SPACING = 0.75


def arc_through(quads: np.ndarray) -> np.ndarray | None:
    """The polygon along the circle that these characters lie on, past both ends; None if they lie straight."""
    if len(quads) < 3:
        return None
    rects = geo.quads_to_rects(quads).astype(float)
    centres, height = rects[:, 0] + 1j * rects[:, 1], float(rects[:, 3].mean())
    chord = centres[-1] - centres[0]
    unit = height * np.exp(1j * np.angle(chord))
    local = (centres - centres.mean()) / unit
    if np.ptp(local.imag) < _LEAST_BOW:
        return None
    # In this form a straight line is a circle too, so the fit is steady.
    terms = np.stack([np.abs(local) ** 2, local.real, np.ones(len(local))], 1)
    bend, slope, _ = np.linalg.lstsq(terms, local.imag)[0]
    hub = (1j - slope) / (2 * bend + geo.EPSILON)
    angles, radius = np.unwrap(np.angle(local - hub)), np.abs(local - hub).mean()
    sweep = angles[-1] - angles[0]
    if abs(sweep) < _LEAST_SWEEP or radius < _LEAST_RADIUS:
        return None
    whole = min(abs(sweep) + 2 * _REACH / radius, 1.9 * np.pi)
    steps = np.linspace(-whole / 2, whole / 2, int(whole * radius / _KNOT_SPACING) + 2)
    spokes = np.exp(1j * (angles[0] + sweep / 2 + np.sign(sweep) * steps))
    rails = (centres.mean() + unit * (hub + spokes * (radius + side * np.sign(sweep))) for side in (0.5, -0.5))
    return geo.join_rails(*(rail.view(float).reshape(-1, 2) for rail in rails))
