"""Losses on the head's maps (head.py) against dense targets (data/targets.py). All are finite without text."""

import torch
from torch import Tensor
from torch.nn import functional as F

from ..data.targets import ANY_CASE, BOX, BOX_WEIGHT, LABEL, SCORE, SCORE_WEIGHT
from ..decoding.maps import DIRECTION, LOG_DISTANCES, MAX_LOG_DISTANCE

NEGATIVE_RATIO = 3.0  # hard negative cells for each positive one, by default
_FEWEST_NEGATIVES = 256  # per picture, so that pictures without text still teach
_SCORE_LOSS_WEIGHT = 3.0
_CLASS_LOSS_WEIGHT = 1.5
_PLAUSIBLE, _BACKGROUND_WEIGHT = 0.1, 0.02  # Cells that neither network scores so high are many, and easy.


def box_losses(name: str, outputs: Tensor, targets: Tensor, negative_ratio: float) -> dict[str, Tensor]:
    inside = targets[..., BOX_WEIGHT] > 0
    predicted, wanted = outputs[inside], targets[inside]
    weights, boxes = wanted[:, BOX_WEIGHT], wanted[:, BOX]
    distances = predicted[:, LOG_DISTANCES].clamp(max=MAX_LOG_DISTANCE).exp()
    return {
        f"loss_{name}_score": _SCORE_LOSS_WEIGHT * mined_score_loss(outputs[..., 0], targets, negative_ratio),
        f"loss_{name}_iou": _mean(iou_loss(distances, boxes[:, :4]), weights),
        f"loss_{name}_edge": _mean(edge_loss(distances, boxes[:, :4]), weights),
        f"loss_{name}_angle": _mean(angle_loss(predicted[:, DIRECTION], boxes[:, 4:]), weights),
    }


def finder_loss(outputs: Tensor, targets: Tensor, taught: Tensor) -> Tensor:
    """Against the labels and the word branch's map, whose doubts and boxes tell more than the labels do."""
    logits, scores = outputs[..., 0], taught[..., 0].sigmoid()
    plausible = torch.maximum(scores, logits.detach().sigmoid()) > _PLAUSIBLE
    misses = F.binary_cross_entropy_with_logits(logits, scores, reduction="none")
    score_loss = _SCORE_LOSS_WEIGHT * _mean(misses, plausible + _BACKGROUND_WEIGHT)
    box_loss = _mean((outputs - taught)[..., 1:].abs().sum(-1), scores * (scores > _PLAUSIBLE))
    return score_loss + (box_loss + sum(box_losses("", outputs, targets, NEGATIVE_RATIO).values())) / 2


def mined_score_loss(logits: Tensor, targets: Tensor, negative_ratio: float) -> Tensor:
    losses = F.binary_cross_entropy_with_logits(logits, targets[..., SCORE], reduction="none")
    return _mined_mean(losses, targets[..., SCORE] > 0, targets[..., SCORE_WEIGHT], negative_ratio)


def field_target(targets: Tensor) -> Tensor:
    """Inside words, the unit vector that points away from the nearest edge; elsewhere zero."""
    distances, forward = targets[..., BOX].split([4, 2], -1)
    down = torch.stack([-forward[..., 1], forward[..., 0]], -1)
    nearest = distances.argmin(-1, keepdim=True)
    return torch.where(nearest < 2, down, forward) * (1 - 2 * (nearest % 2))


def field_loss(field: Tensor, targets: Tensor, negative_ratio: float) -> Tensor:
    losses = (field - field_target(targets)).square().sum(-1)
    return _mined_mean(losses, targets[..., BOX_WEIGHT] > 0, targets[..., SCORE_WEIGHT], negative_ratio)


def iou_loss(predicted: Tensor, wanted: Tensor) -> Tensor:
    """-log IoU of boxes given as distances to top, bottom, left and right from one point."""
    overlap = _area(torch.minimum(predicted, wanted))
    return ((_area(predicted) + _area(wanted) - overlap + 1) / (overlap + 1)).log()


def angle_loss(predicted: Tensor, wanted: Tensor) -> Tensor:
    """The distance between direction vectors which, unlike 1 - cosine, still slopes for upside-down text.

    Most of it is blind to which way is up, so that a cell in doubt still commits to the text's axis.
    """
    forward, backward = (((predicted - sign * wanted).square().sum(1) + 1e-3).sqrt() for sign in (1, -1))
    return 0.5 * forward + torch.minimum(forward, backward)


def edge_loss(predicted: Tensor, wanted: Tensor) -> Tensor:
    """Stresses the nearer edges, which decoding relies on, and which barely move a long word's IoU."""
    slack = (wanted[:, :1] + wanted[:, 1:2]) / 4
    return ((predicted + slack) / (wanted + slack)).log().abs().mean(1)


def recognition_loss(logits: Tensor, targets: Tensor, other_case: Tensor) -> Tensor:
    known = targets[..., LABEL] >= 0
    wanted, log_probabilities = targets[known], logits[known].float().log_softmax(1)
    labels = wanted[:, LABEL, None].long()
    exact, other = (log_probabilities.gather(1, index)[:, 0] for index in (labels, other_case[labels]))
    either = (wanted[:, ANY_CASE] > 0) & (other_case[labels] != labels)[:, 0]
    likelihood = torch.where(either, torch.logaddexp(exact, other), exact)
    return _CLASS_LOSS_WEIGHT * _mean(-likelihood, wanted[:, BOX_WEIGHT])


def _mined_mean(losses: Tensor, positive: Tensor, weights: Tensor, negative_ratio: float) -> Tensor:
    """The weighted mean over all positive cells and the batch's hardest negative ones."""
    negatives = (losses * weights)[~positive]
    count = min(max(int(negative_ratio * positive.sum()), _FEWEST_NEGATIVES * len(losses)), len(negatives))
    hardest = negatives.topk(count, sorted=False)
    total_weight = weights[positive].sum() + weights[~positive][hardest.indices].sum()
    return ((losses * weights)[positive].sum() + hardest.values.sum()) / total_weight.clamp(min=1)


def _area(distances: Tensor) -> Tensor:
    return (distances[:, 0] + distances[:, 1]) * (distances[:, 2] + distances[:, 3])


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)
