"""`build` and `reprice`: a version for each proposal that needs one, and then the site."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import date
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from silicon_playbook.errors import InputError, PlaybookError, Problem
from silicon_playbook.inputs.approved import Approved
from silicon_playbook.inputs.catalogue import Catalogue, load_catalogue
from silicon_playbook.inputs.models.lookup import load_models
from silicon_playbook.inputs.prices.book import PriceSources, price_sources
from silicon_playbook.inputs.prices.precedence import newest_date
from silicon_playbook.inputs.prices.store import add_price_files
from silicon_playbook.inputs.profile import Profile
from silicon_playbook.inputs.reading.arguments import GivenSettings, settings_from
from silicon_playbook.inputs.resolve import resolve
from silicon_playbook.inputs.resolved import Inputs
from silicon_playbook.load import Loaded, admit, load_checked
from silicon_playbook.narrative.approvals import EDIT_IGNORED
from silicon_playbook.publish.approvals import approval_of
from silicon_playbook.publish.digests import fingerprint
from silicon_playbook.publish.identity import LastBuild, Submission, check_claim, renamed_from
from silicon_playbook.publish.listener import BuildOutcome, Listener, raise_together
from silicon_playbook.publish.processes import Workers, cores
from silicon_playbook.publish.recorder import Recorder
from silicon_playbook.publish.records import Record, histories, history, none_yet
from silicon_playbook.publish.site import SiteBuilder
from silicon_playbook.publish.source import TOC_FILE, Book
from silicon_playbook.publish.workspace import Workspace

if TYPE_CHECKING:
    from silicon_playbook.publish.from_here import SinceApproval
    from silicon_playbook.publish.secrets import Secrets


Paths = str | Path | Iterable[str | Path]
Item = TypeVar("Item")
Value = TypeVar("Value")


def build(
    profiles: Paths = (),
    *,
    workspace: str | Path | None = None,
    settings: GivenSettings = (),
    listener: Listener | None = None,
) -> list[BuildOutcome]:
    """Records a version of each profile that needs one, and brings the site up to date.

    A proposal that fails does not stop the others: their failures are raised together at the end.
    """
    paths = list({path.resolve(): path for path in _paths(profiles)}.values())
    folder, changes = Workspace.at(workspace), settings_from(settings)
    if not paths and not histories(folder):
        raise InputError(none_yet(folder))
    if changes and not paths:
        raise InputError(Problem("needs a profile to change", key="--set"))
    with open_job(folder, listener or Listener(), len(paths)) as job:
        submissions = job.each(lambda path: job.load(path, changes), paths, str)
        return job.each(job.submit, job.one_for_each_id(submissions), lambda item: item.proposal)


def reprice(
    price_files: Paths = (),
    *,
    workspace: str | Path | None = None,
    listener: Listener | None = None,
) -> list[BuildOutcome]:
    """Keeps the price files, re-runs every recorded proposal, and records those whose shortlist moved.

    A proposal that fails does not stop the others: their failures are raised together at the end.
    """
    folder, listener = Workspace.at(workspace), listener or Listener()
    if histories(folder):
        folder.check_writable()
    with open_job(folder, listener, len(histories(folder))) as job:
        for added in add_price_files(folder.root, _paths(price_files), listener.reading):
            listener.prices_added(added)
        for warning in job.prices.whole.warnings:
            listener.warning(warning)
        recorded = list(histories(folder).values())
        if not recorded:
            listener.warning(str(none_yet(folder)))
        return job.each(job.rerun, recorded, lambda records: records[0].proposal)


def _paths(given: Paths) -> list[Path]:
    return [Path(path) for path in ([given] if isinstance(given, str | Path) else given)]


@contextmanager
def open_job(workspace: Workspace, listener: Listener, proposals: int) -> Iterator["BuildJob"]:
    """Locks the workspace for a job. At the end it refreshes the site, and raises any failures together."""
    book = Book.of(workspace)
    for name in book.unlisted:
        listener.warning(f"book/{name} is left out, since book/{TOC_FILE} does not list it")
    # One lane more than the cores, so that a worker has the next analysis while chapters run. On Ctrl-C the
    # processes end first, which ends the lanes, and only then is the staging folder cleared.
    with workspace.locked(listener), ThreadPoolExecutor(cores() + 1) as lanes, closing(Workers()) as workers:
        site = SiteBuilder(workspace, book, workers, listener)
        with closing(Recorder(workspace, book, workers, listener, proposals)) as recorder:
            job = BuildJob(workspace, recorder, site, lanes, listener)
            yield job
        if histories(workspace):
            workspace.keep_line_endings(listener)
        site.refresh()
    raise_together([*job.failures, *site.failures])


class BuildJob:
    """One command's work on any number of proposals. A failure is put aside, so that the others go on."""

    def __init__(
        self, workspace: Workspace, recorder: Recorder, site: SiteBuilder, lanes: Executor, listener: Listener
    ) -> None:
        self._lanes = lanes
        self.failures: list[PlaybookError] = []
        self._workspace, self.recorder, self._site, self._listener = workspace, recorder, site, listener

    @cached_property
    def _catalogue(self) -> Catalogue:
        return load_catalogue(self._workspace.root)

    @cached_property
    def prices(self) -> PriceSources:
        """As they are at the first use, which comes after any files have been added."""
        root = self._workspace.root
        return price_sources(self._catalogue.accelerators, load_models(root), root)

    @cached_property
    def _secrets(self) -> "Secrets":
        from silicon_playbook.publish.secrets import Secrets

        return Secrets(self.prices.files)

    def each(self, work: Callable[[Item], Value], items: Sequence[Item], name: Callable[[Item], str]) -> list[Value]:
        """The work's results, in order, without the items that failed."""

        def attempt(item: Item) -> Value | PlaybookError:
            try:
                return work(item)
            except Exception as error:
                return _explained(error, name(item))

        attempts = list((self._lanes.map if len(items) > 1 else map)(attempt, items))
        self.failures += [attempt for attempt in attempts if isinstance(attempt, PlaybookError)]
        return [attempt for attempt in attempts if not isinstance(attempt, PlaybookError)]

    def load(self, path: Path, settings: Sequence[str]) -> Submission:
        progress = self._listener.reading if self.recorder.alone else None
        loaded = self.recorder.compute(load_checked, path, self._workspace.root, settings, (), progress)
        return Submission(path, self._after_warnings(loaded))

    def _after_warnings(self, loaded: Loaded) -> Inputs:
        for aside in loaded.asides:
            self._listener.warning(f"{loaded.inputs.profile.proposal.id}: {aside}")
        return loaded.inputs

    def one_for_each_id(self, submissions: list[Submission]) -> list[Submission]:
        firsts: dict[str, Submission] = {}
        for submission in submissions:
            first = firsts.setdefault(submission.proposal, submission)
            if first.inputs.profile != submission.inputs.profile:
                message = f"{submission.proposal!r} is also the id of {first.path}; give each an id of its own"
                self.failures.append(submission.refusal(message))
        return list(firsts.values())

    def submit(self, submission: Submission) -> BuildOutcome:
        """Records a version of the profile if it needs one."""
        workspace, inputs, path = self._workspace, submission.inputs, submission.path.resolve()
        records = history(workspace, submission.proposal)
        if records and (warning := check_claim(workspace, submission, records[-1])):
            self._listener.warning(warning)
        if not records and (earlier := renamed_from(workspace, submission)):
            self._listener.warning(
                f"{submission.path} starts a new history as {submission.proposal!r}. "
                f"To continue the one that it had, set `id: {earlier}` under `proposal`"
            )
        since, made = self._since_approval(inputs, records), None
        if since and since.inputs is None:
            if self._edited(inputs, records[-1]):
                self._listener.warning(f"{submission.proposal}: {EDIT_IGNORED}")
            return self._outcome(records[-1], False, since)
        watched = since.watched(lambda: inputs) if since else inputs
        digest = fingerprint(watched, self.recorder.chapters_digest)
        if not records or LastBuild.of(workspace, records[-1]).fingerprint != digest:
            workspace.check_writable(submission.proposal)
            self.recorder.warm_up()
            if self.recorder.alone:
                self._site.warm_up()
            wanted = not records or self._edited(inputs, records[-1]) or self._tells_a_secret(records)
            inside = path.relative_to(workspace.root).as_posix() if path.is_relative_to(workspace.root) else None
            made = self._record(watched, since, records, inside, wanted)
        latest = made or records[-1]
        LastBuild(seal=latest.manifest.seal, fingerprint=digest, source=str(path)).save(workspace, latest)
        return self._outcome(latest, made is not None, since)

    def rerun(self, records: list[Record], regardless: bool = False) -> BuildOutcome:
        """Analyses the latest version at today's prices, and records it if the shortlist moved, or `regardless`."""
        workspace, latest = self._workspace, records[-1]
        notes, recorded, made = LastBuild.of(workspace, latest), latest.inputs(), None
        since = self._since_approval(recorded, records)
        if since and since.inputs is None:
            made = self.recorder.record(recorded, records, latest.manifest.source, True) if regardless else None
            return self._outcome(made or latest, regardless, since)
        as_stated = partial(self._resolved, recorded.stated_profile, recorded)
        watched = since.watched(as_stated) if since else as_stated()
        digest = fingerprint(watched, latest.manifest.chapters)
        if regardless or notes.fingerprint != digest:
            workspace.check_writable(latest.proposal)
            wanted = regardless or self._tells_a_secret(records)
            made = self._record(watched, since, records, latest.manifest.source, wanted)
        latest = made or latest
        digest = fingerprint(watched, latest.manifest.chapters)
        LastBuild(seal=latest.manifest.seal, fingerprint=digest, source=notes.source).save(workspace, latest)
        return self._outcome(latest, made is not None, since)

    def _resolved(self, profile: Profile, read: Inputs, approved: Approved | None = None) -> Inputs:
        """With today's catalogue and prices, and the defaults and warnings with which the profile was read."""
        resolving = partial(resolve, profile, read.defaults, self._catalogue, warnings=read.warnings, approved=approved)
        return self._after_warnings(admit(self.prices, resolving))

    def _since_approval(self, read: Inputs, records: list[Record]) -> "SinceApproval | None":
        if (approval := approval_of(records)) is None:
            return None
        from silicon_playbook.publish.from_here import since_approval

        day = max(date.today(), newest_date(self.prices.public) or date.min)
        return since_approval(
            approval, records, read.stated_profile, day, lambda left, approved: self._resolved(left, read, approved)
        )

    def _record(
        self, watched: Inputs, since: "SinceApproval | None", records: list[Record], source: str | None, wanted: bool
    ) -> Record | None:
        if since is None or since.inputs is None:
            # A withdrawn approval leaves a latest version that speaks of it.
            wanted = wanted or records[-1].manifest.summary.standing.approved_holds is not None
            return self.recorder.record(watched, records, source, wanted)
        if watched is since.inputs:
            return self.recorder.record(watched, records, source, wanted or since.is_news_to(records[-1]))
        from silicon_playbook.publish.shortlist import needs_a_version

        if wanted or self.recorder.compute(needs_a_version, records[-1].result(), watched):
            return self.recorder.record(since.inputs, records, source, True)
        return None

    def _edited(self, inputs: Inputs, latest: Record) -> bool:
        same_chapters = latest.manifest.chapters == self.recorder.chapters_digest
        return not same_chapters or latest.inputs().stated_profile != inputs.profile

    def _tells_a_secret(self, records: list[Record]) -> bool:
        """The proposal cannot be published until it has a version that does not."""
        if records[-1].manifest.summary.confidential:
            return False
        found = self._secrets.disclosure(records[-1], records)
        return found is not None and found.kind == "tells"

    def _outcome(self, latest: Record, changed: bool, since: "SinceApproval | None") -> BuildOutcome:
        outcome = BuildOutcome(
            proposal=latest.proposal,
            version=latest.version,
            changed=changed,
            decision_changed=changed and latest.manifest.summary.decision_changed,
            standing=latest.manifest.summary.standing,
            changes=latest.changes() if changed else None,
            record=latest.folder,
            page=self._site.folder_of(latest) / "index.html",
        )
        outcome = since.with_advice(outcome, latest) if since else outcome
        self._listener.outcome(outcome)
        return outcome


def _explained(error: Exception, name: str) -> PlaybookError:
    """Names the proposal in a failure, of whatever kind, so that the others can go on."""
    if isinstance(error, InputError):
        return InputError(replace(problem, file=problem.file or name) for problem in error.problems)
    if isinstance(error, PlaybookError):
        return error if str(error).startswith(name) else PlaybookError(f"{name}: {error}")
    if isinstance(error, OSError):
        return PlaybookError(": ".join(map(str, filter(None, (name, error.filename, error.strerror or error)))))
    failure = PlaybookError(f"{name}: failed unexpectedly: {type(error).__name__}: {error}")
    failure.__cause__ = error
    return failure
