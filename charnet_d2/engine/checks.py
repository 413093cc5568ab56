"""Refuses settings of a run that would fail late, or do nothing."""

from detectron2.config import CfgNode

from ..data.checks import refuse_changed, require

_RCNN_PARTS = (
    "ANCHOR_GENERATOR",
    "KEYPOINT_ON",
    "LOAD_PROPOSALS",
    "PANOPTIC_FPN",
    "PROPOSAL_GENERATOR",
    "RETINANET",
    "ROI_BOX_CASCADE_HEAD",
    "ROI_BOX_HEAD",
    "ROI_HEADS",
    "ROI_KEYPOINT_HEAD",
    "ROI_MASK_HEAD",
    "RPN",
    "SEM_SEG_HEAD",
)
# Stock keys that a run has no use for, and what to do instead.
UNUSED_RUN_KEYS = {
    **{f"MODEL.{part}": "its head and thresholds are under MODEL.CHARNET" for part in _RCNN_PARTS},
    **{
        f"DATASETS.{key}_{split}": "it takes no proposals"
        for key in ("PROPOSAL_FILES", "PRECOMPUTED_PROPOSAL_TOPK")
        for split in ("TRAIN", "TEST")
    },
    "TEST.AUG": "several MODEL.CHARNET.READING.MEGAPIXELS make it multi-scale",
    "TEST.DETECTIONS_PER_IMAGE": "it reports every word",
    "TEST.KEYPOINT_OKS_SIGMAS": "it finds no keypoints",
    "TEST.PRECISE_BN": "SOLVER.AVERAGE_STEPS steadies the batch statistics",
    "VIS_PERIOD": "`charnet browse` draws the training pictures",
}
SGD_KEYS = dict.fromkeys(
    (f"SOLVER.{key}" for key in ("MOMENTUM", "NESTEROV", "BIAS_LR_FACTOR", "WEIGHT_DECAY_BIAS", "WEIGHT_DECAY_NORM")),
    "it needs SOLVER.OPTIMIZER SGD",
)


def check_run_settings(cfg: CfgNode) -> None:
    positive = "SOLVER.CHECKPOINT_PERIOD", "SOLVER.IMS_PER_BATCH", "SOLVER.MAX_ITER"
    require(cfg, "positive", lambda number: number > 0, *positive)
    require(cfg, "from 0 to 1", lambda share: 0 <= share <= 1, "SOLVER.HOLD")
    if cfg.MODEL.BACKBONE.NAME == "build_hourglass_backbone":
        require(cfg, "0 for an hourglass, which freezes no stage", lambda at: at == 0, "MODEL.BACKBONE.FREEZE_AT")
    refuse_changed(cfg, UNUSED_RUN_KEYS)
