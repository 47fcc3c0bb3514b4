"""Work that is longer than its model can read."""

from silicon_playbook import formats
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.workloads import TrainingWorkload, Workload


def beyond_context(workload: Workload) -> str | None:
    """A warning that names both lengths, where the work is longer than its model's context or may be."""
    model = workload.model
    limit = model.max_context if isinstance(model, Model) else model.preset and model.preset.max_tokens
    if not (isinstance(limit, int) and (found := _too_long(workload, limit))):
        return None
    fix = "extend its context" if workload.kind == "pretraining" else "choose a model with a longer context"
    return (
        f"{formats.quoted(workload.name)} {found}, but the context of {model.name} is {formats.whole(limit)} tokens. "
        f"It is sized as if they fitted. Shorten them, or {fix}."
    )


def _too_long(workload: Workload, limit: int) -> str | None:
    whole, model = formats.whole, workload.model
    if not isinstance(model, Model):
        tokens = (model.preset.tokens if model.preset else None) or 0
        return f"has texts of {whole(tokens)} tokens" if tokens > limit else None
    if isinstance(workload, TrainingWorkload):
        length = workload.sequence_length
        return f"trains on sequences of {whole(length)} tokens" if length > limit else None
    prompts, answers = workload.input_tokens, workload.output_tokens
    for verb, prompt, answer in (("has", prompts.median, answers.median), ("may have", prompts.high, answers.high)):
        if round(prompt) > limit:
            return f"{verb} prompts of {whole(prompt)} tokens"
        if (both := round(prompt + answer)) > limit:
            return f"{verb} prompts of {whole(prompt)} tokens and answers of {whole(answer)}, {whole(both)} in all"
    return None
