import numpy as np
import pytest
import torch
from pictures import bgr, draw_lines

from charnet_d2 import geometry as geo
from charnet_d2.data import targets
from charnet_d2.data.augmentation import AffineTransform
from charnet_d2.data.regions import build_regions
from charnet_d2.text.alphabet import Alphabet


@pytest.mark.parametrize("scale", [1.5, 0.7, 0.4, 0.13])
def test_pixels_and_labels_move_together(scale):
    image = np.full((301, 403, 3), 128, np.uint8)
    image[140:160, 190:220] = 255
    matrix = geo.translation(40, 50) @ geo.rotation(0.3) @ np.diag([scale, scale, 1]) @ geo.translation(-200, -150)
    transform = AffineTransform(matrix, 96)
    mass = transform.apply_image(image)[..., 0] - 128.0
    centre = (np.indices(mass.shape)[::-1] * mass).sum((1, 2)) / mass.sum() + 0.5
    assert centre == pytest.approx(transform.apply_coords(np.array([[205.0, 150.0]]))[0], abs=0.15)


def test_shrinking_does_not_alias():
    stripes = np.zeros((600, 600, 3), np.uint8)
    stripes[:, ::2] = 200
    assert np.ptp(AffineTransform(np.diag([0.16, 0.16, 1]), 64).apply_image(stripes)[2:, 2:]) < 10


def test_packed_targets_come_back_whole_and_are_a_fraction_of_the_picture():
    image, (ignored, *words) = draw_lines()
    words.append(type(ignored)("###", ignored.polygon))
    regions = build_regions(words, [word.polygon for word in words], Alphabet(), any_case=False)
    dense = targets.word_targets(regions, 270, 480)
    packed = targets.pack_targets(dense)
    (stacked,) = targets.stack_targets([packed], [(270, 480)], (72, 128), torch.device("cpu"))
    assert np.array_equal(stacked[:68, :120], dense)
    assert stacked[..., targets.SCORE_WEIGHT].count_nonzero() == np.count_nonzero(dense[..., targets.SCORE_WEIGHT])
    assert packed.nbytes < bgr(image).nbytes / 4
