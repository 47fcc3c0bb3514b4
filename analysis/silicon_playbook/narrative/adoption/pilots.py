"""What the pilots came to, in words: failures, missed marks, speeds that are set aside, and what was superseded."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from silicon_playbook import formats
from silicon_playbook.demand.pilots.measurements import NEAR_DOUBLINGS, Breach, Measurement, Unused
from silicon_playbook.demand.pilots.standings import PilotStanding
from silicon_playbook.formulas.units import MS_PER_SECOND
from silicon_playbook.inputs.profile import Profile
from silicon_playbook.inputs.workloads import RequestWorkload, RunWorkload, Workload, unit_of_work
from silicon_playbook.report import Report
from silicon_playbook.result.adoption import PassMark, PilotResult
from silicon_playbook.result.plans import Placement
from silicon_playbook.result.schedule import AgreedTrial
from silicon_playbook.supply.services import services_for

_UNUSED: dict[Unused, str] = {
    "layout": "the model finds no layout of that work on so few chips, or none at that precision",
    "pools": "it had separate pools, and none are tried for that work",
    "rate": "a service is not sized, so only tpot_ms and ttft_ms count",
}
_BOUNDS = {
    ("tokens_per_second", "dense peak"): "the dense peak allows at most",
    ("tokens_per_second", "memory bandwidth"): "the memory bandwidth allows at most",
    ("tpot_ms", "memory bandwidth"): "the bandwidth floor is",
    ("tpot_ms", "dense peak"): "the compute floor is",
    ("ttft_ms", "dense peak"): "the compute floor is",
}
_CHECKS = {"pass": "Checks passed", "fail": "Checks failed", "unknown": "Checks not yet run"}
_ONE_USER = 2
"""A rate that keeps fewer requests than this busy looks like one user's."""


def notices(
    report: Report, standing: PilotStanding, marks: list[PassMark], agreed: AgreedTrial | None, kept: Placement | None
) -> tuple[str, ...]:
    """Returns what a signer must know of one workload's pilots. `kept` is the advised plan's use of what they tried."""
    workload = report.workload(standing.workload)
    return (
        *_of_failure(standing),
        *left_out(report.profile, standing),
        *_of_disagreements(report, standing),
        *(" ".join([miss, *_after_a_miss(report, agreed, kept)]) for miss in _of_misses(standing, marks)),
        *_of_unmeasured(standing, workload, marks),
        *_of_no_service(report, standing, workload),
    )


def left_out(profile: Profile, standing: PilotStanding) -> list[str]:
    """Returns why each of its pilots that is set aside, or that sets no speed, does not count."""
    workload = next(one for one in profile.workloads if one.name == standing.workload)
    return [_left_out(profile, standing, workload, one) for one in standing.left_out]


def notes(report: Report, standing: PilotStanding) -> tuple[str, ...]:
    """Returns how each speed that counts compares with the model's, the earliest first."""
    return tuple(note for one in reversed(standing.measurements) for note in _compared(report, one))


def checks_run(pilot: PilotResult) -> str | None:
    """Returns the porting checks by outcome, or None if none has been run."""
    if set(pilot.checks.values()) == {"unknown"}:
        return None
    names: dict[str, list[str]] = defaultdict(list)
    for check, outcome in pilot.checks.items():
        names[_CHECKS[outcome]].append(check)
    return " ".join(f"{outcome}: {formats.listing(checks)}." for outcome, checks in names.items())


def _entry(profile: Profile, place: int) -> str:
    day = profile.pilots[place].date
    return f"pilots.{place}" + (f" of {formats.day(day)}" if day else "")


def _of_failure(standing: PilotStanding) -> Iterator[str]:
    if standing.failed_checks:
        yield (
            f"The pilot of {standing.subject} failed on {formats.listing(standing.failed_checks)}, so it is ruled out."
            f" Only a later pilot that passes {'that check' if len(standing.failed_checks) == 1 else 'those checks'}"
            " would bring it back."
        )


def _left_out(profile: Profile, standing: PilotStanding, workload: Workload, one: Measurement) -> str:
    name = f"The pilot of {standing.subject} ({_entry(profile, one.place)})"
    if not one.is_set_aside:
        return f"{name} sets no speed: {_UNUSED[one.unused or 'layout']}."
    if not one.breaches:
        return f"{name} is set aside and proves nothing, as its figures disagree. {_disagreement(one)}"
    chips = [f"on {formats.count(one.pilot.chips, 'chip')}"] if one.pilot.chips else []
    where = " ".join([*chips, *([f"with {_lengths(one.lengths)}"] if one.lengths else [])])
    breaches = "; ".join(_breach(breach, one, workload) for breach in one.breaches)
    return (
        f"{name} is set aside and proves nothing, as its speed is beyond physics. "
        f"{formats.capitalised(where)}, {breaches}. {_fix(one, workload)}"
    )


def _breach(breach: Breach, one: Measurement, workload: Workload) -> str:
    is_rate = breach.figure == "tokens_per_second"
    limit = f"{formats.number(breach.limit)} {f'{unit_of_work(workload)}s a second' if is_rate else 'ms'}"
    given = f"{breach.figure} is {formats.number(breach.stated, 6)}"
    if breach.is_implied:
        given = f"tpot_ms at a concurrency of {one.pilot.concurrency:g} comes to {formats.number(breach.stated)}"
    return f"{_BOUNDS[breach.figure, breach.bound]} {limit}, but {given}"


def _fix(one: Measurement, workload: Workload) -> str:
    pilot, is_run = one.pilot, isinstance(workload, RunWorkload)
    lengths = ("sequence_length",) if is_run else ("input_tokens", "output_tokens")
    missing = [f"{key}" for key in lengths if one.lengths and getattr(pilot, key) is None]
    fixes = [f"If it ran at other lengths than the workload's, give its {formats.listing(missing)}."] if missing else []
    keys = ["the figure", *(["chips", "precision"] if pilot.chips else [])]
    fixes.append(f"{'Otherwise check' if fixes else 'Check'} {formats.listing(keys)}.")
    if any(breach.figure == "tokens_per_second" and not breach.is_implied for breach in one.breaches) and not is_run:
        fixes += ["The rate counts output tokens only."] if one.lengths else []
    if any(b.bound == "memory bandwidth" for b in one.breaches) and one.lengths and workload.kind == "serving":
        fixes += [] if workload.speculative_decoding else ["If it used drafts, set speculative_decoding."]
    return " ".join(fixes)


def _of_disagreements(report: Report, standing: PilotStanding) -> Iterator[str]:
    for one in standing.timing("tokens_per_second"):
        if one.disagreement:
            name = f"The pilot of {standing.subject} ({_entry(report.profile, one.place)})"
            yield f"{name} is counted as it is written, but its figures disagree. {_disagreement(one)}"


def _disagreement(one: Measurement) -> str:
    pilot = one.pilot
    assert one.disagreement and pilot.tokens_per_second and pilot.tpot_ms and pilot.concurrency
    rate, implied = pilot.tokens_per_second, one.disagreement.implied_tokens_per_second
    if rate > implied:
        fix = "The rate counts output tokens only, and both it and the concurrency are for all the pilot's chips."
    elif rate * pilot.tpot_ms / MS_PER_SECOND < _ONE_USER:
        fix = "That looks like one user's speed. Give the output of all the requests together."
    else:
        fix = "Give the average concurrency, not the client's cap, and the rate of all the pilot's chips together."
        fix += "" if pilot.ttft_ms else " If requests waited in a queue, give ttft_ms."
    return (
        f"A concurrency of {formats.number(pilot.concurrency, 6)} at a tpot_ms of {formats.number(pilot.tpot_ms, 6)}"
        f" comes to about {formats.number(implied)} tokens a second, with the wait for the first token. But"
        f" tokens_per_second is {formats.number(rate, 6)}, which is {'higher' if rate > implied else 'lower'} by a"
        f" factor of {formats.number(max(rate / implied, implied / rate), 2)}. {fix}"
    )


def _lengths(lengths: tuple[float, ...]) -> str:
    if len(lengths) == 1:
        return f"sequences of {formats.whole(lengths[0])} tokens"
    return f"prompts of {formats.whole(lengths[0])} tokens and answers of {formats.whole(lengths[1])}"


def _of_misses(standing: PilotStanding, marks: list[PassMark]) -> Iterator[str]:
    misses = [
        f"{mark.measure[0].lower()}{mark.measure[1:]} was {formats.number(mark.result or 0, 6)} {mark.unit},"
        f" against {mark.bound} {formats.number(mark.mark, 6)}"
        for mark in marks
        if mark.outcome == "miss"
    ]
    if not misses:
        return
    what = "a pass mark" if len(misses) == 1 else f"{len(misses)} pass marks"
    sentences = [f"The pilot of {standing.subject} missed {what}: {'; '.join(misses)}."]
    is_rate_missed = any(mark.outcome == "miss" and mark.figure == "tokens_per_second" for mark in marks)
    if is_rate_missed and any(one.twin and not one.pilot.concurrency for one in standing.timing("tokens_per_second")):
        sentences.append("It gives no concurrency, so that load is inferred. If it ran at another, give it.")
    yield " ".join(sentences)


def _after_a_miss(report: Report, agreed: AgreedTrial | None, now: Placement | None) -> Iterator[str]:
    """The same choice can win at a far larger size, so the fleet and the cost are set beside what they were."""
    plan = report.result.advised
    if not (plan and now):
        return
    yield "The plan keeps that choice, and is sized and costed at the measured speed."
    if agreed:
        chips, cost, was = agreed.trial.placement.chips, report.money(plan.tco), report.money(agreed.tco)
        if chips and now.chips and chips != now.chips:
            yield f"Its fleet at the peak goes from {formats.whole(chips)} to {formats.count(now.chips, 'chip')}."
        yield f"Its total cost stays at {cost}." if cost == was else f"Its total cost goes from {was} to {cost}."
    yield "Decide whether to accept the miss."


def _of_unmeasured(standing: PilotStanding, workload: Workload, marks: list[PassMark]) -> Iterator[str]:
    """The throughput check is that the marks are met, so it cannot rest on no measurement."""
    if standing.failed_checks or not standing.checks.get("throughput"):
        return
    missing: Iterable[str | None] = dict.fromkeys(mark.figure for mark in marks if mark.outcome == "not measured")
    name = f"The pilot of {standing.subject} passed {'its checks' if standing.passed else 'the throughput check'}"
    if not standing.measurements:
        usual = "tokens_per_second" if standing.accelerator and workload.kind != "edge" else "tpot_ms"
        keys = formats.listing(f"{key}" for key in missing or [usual])
        yield f"{name} with no measured speed, so no pass mark is shown to be met. Measure it, and give {keys}."
    elif missing:
        keys = formats.listing((f"{key}" for key in missing), "or")
        yield f"{name} with no {keys} measured at the workload's lengths, so not every pass mark is shown to be met."


def _of_no_service(report: Report, standing: PilotStanding, workload: Workload) -> Iterator[str]:
    services = services_for(workload, report.scenario) if isinstance(workload, RequestWorkload) else []
    if standing.provider and all(service.provider != standing.provider for service in services):
        yield (
            f"The pilot of {standing.subject} sets no speed: no price in force is for such a per-token service."
            " Add its quote or, if the pilot ran on rented chips, leave out provider."
        )


def superseded(report: Report, standing: PilotStanding) -> Iterator[str]:
    """Yields a sentence for each entry of `pilots` of which a later one replaced some results."""
    keys: dict[tuple[int, int], list[str]] = defaultdict(list)
    for place, by, key in sorted(standing.superseded):
        pilot = report.profile.pilots[place]
        outcome = next((outcome for check, outcome in pilot.checks.items() if check == key), None)
        keys[place, by].append(
            f"{outcome} on {key}" if outcome else f"{key} of {formats.number(getattr(pilot, key), 6)}"
        )
    for (place, by), replaced in keys.items():
        yield (
            f"For {standing.subject}, {_entry(report.profile, place)} is superseded by"
            f" {_entry(report.profile, by)}: its {formats.listing(replaced)} no longer"
            f" {'counts' if len(replaced) == 1 else 'count'}."
        )


def _compared(report: Report, one: Measurement) -> Iterator[str]:
    step = one.ratio("tpot_ms")
    if speed := one.ratio("tokens_per_second") or (step and 1 / step):
        precision = f" at {formats.precision(one.precision)}" if one.precision else ""
        tuned = " as a tuned benchmark" * (len(one.lengths) == 1)
        yield (
            f"In {_entry(report.profile, one.place)}, the speed{precision} was {formats.percent(speed)} of what"
            f" the model predicts for that same pilot{tuned}. That ratio corrects the model."
        )
        if tuned and one.pilot.whole_run:
            yield "The prediction in the table is lower than that benchmark, as it allows for a real run's delays."
    if one.length_doublings > NEAR_DOUBLINGS:
        yield (
            f"It ran with {_lengths(one.lengths)}, and the workload has {_lengths(one.planned_lengths)}. That is too"
            " far for the workload's speed to count as measured."
        )
