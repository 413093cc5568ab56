"""Where bfloat16 pays."""

import torch


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16 natively. Emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
