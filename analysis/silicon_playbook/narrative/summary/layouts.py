"""What a plan asks of the team that serves it."""

from silicon_playbook import formats
from silicon_playbook.result.plans import Placement

_NOTABLE = 1.05


def complex_layout(placement: Placement) -> str | None:
    detail = placement.serving
    if not (detail and detail.complex_layout and placement.chips):
        return None
    keys, ratio = detail.complex_layout.declined_by, detail.complex_layout.plain_over_chosen
    widest = max(
        detail.layout["expert"], detail.disaggregation.prefill.layout["expert"] if detail.disaggregation else 1
    )
    ways = {
        "disaggregation": "separate pools for prefill and decoding",
        "wide_expert_parallelism": f"experts spread over {formats.whole(widest)} chips",
    }
    if ratio is None:
        plain = "No plain layout meets the limits on that accelerator"
    elif ratio >= _NOTABLE:
        plain = f"A plain layout takes about {formats.number(ratio, 2)} times the chips"
    else:
        plain = "A plain layout takes about as many chips"
    return (
        f"The sizing of {formats.quoted(placement.workload)} on {placement.accelerator_name} counts on "
        f"{formats.listing(ways[key] for key in keys)}. {plain}. "
        f"If your team would not run that, set {formats.listing(f'{key}: false' for key in keys)} on the workload."
    )
