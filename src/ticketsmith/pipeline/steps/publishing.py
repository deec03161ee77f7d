"""The verdict, the commit and the pull request. Each part can be done twice with no harm."""

from ticketsmith.config.project import ProjectSettings
from ticketsmith.config.settings import Settings
from ticketsmith.errors import SmithError
from ticketsmith.events import Published, Pushed, Warned
from ticketsmith.hosting.posting import inert
from ticketsmith.languages.roles import is_ci
from ticketsmith.pipeline.hosts import Hosts
from ticketsmith.pipeline.naming import title_from
from ticketsmith.pipeline.outcomes import Outcome, Pause
from ticketsmith.pipeline.reports import pull_request_text, run_files
from ticketsmith.pipeline.run_log import RunLog, digest
from ticketsmith.pipeline.site import Site
from ticketsmith.pipeline.state import RunState
from ticketsmith.pipeline.verdict import Evidence, objections
from ticketsmith.workspace.secrets import find_secrets


async def publish(
    log: RunLog, site: Site, hosts: Hosts, project: ProjectSettings, settings: Settings
) -> Outcome:
    """Reach the verdict, push the branch, and open or update the pull request."""
    state = log.state
    if not state.work:
        return Outcome("nothing to publish", [Published(pr_url=None, objections=())], result="skipped")
    if secrets := find_secrets(await site.workspace.diff(), settings.masker):
        raise SmithError(f"Nothing was pushed, because the change holds a secret: {'; '.join(secrets[:5])}.")
    reasons = objections(_evidence(state, digest(await site.workspace.checkpoint())))
    published = Published(pr_url=None, objections=tuple(reasons))
    if not state.request.publish:
        return Outcome("nothing, as asked", [published], result="skipped")

    ci_files = [change.path for change in await site.workspace.changes() if is_ci(change.path)]
    if ci_files and "ci_changes" not in state.approved:
        why = "a push would run them with the repository's secrets"
        raise Pause("ci_approval", f"The change touches CI files, and {why}: {', '.join(ci_files[:10])}")

    if not state.pushed:
        await _push(log, site, hosts, project, published)
    log.confirm_ownership()
    url = await _open_pull_request(state, site, hosts, project, reasons)
    if hosts.tracker and state.ticket.key and project.close_ticket == "on_open" and not reasons:
        await hosts.tracker.close(state.ticket.key)
    return Outcome(
        url or f"branch {site.base.work_branch}", [Published(pr_url=url, objections=tuple(reasons))]
    )


async def _push(log: RunLog, site: Site, hosts: Hosts, project: ProjectSettings, verdict: Published) -> None:
    workspace, base = site.workspace, site.base
    if project.commit_run_files:
        for name, text in run_files(log.state.after(verdict.ending())).items():
            site.files.write(f".smith/runs/{name}", text.encode())
    if base.builds_on:
        await workspace.remote_head(base.work_branch)  # A rebuilt clone has yet to fetch it.
    commit = await workspace.commit(_commit_message(log.state, project), on_top_of=base.builds_on)
    log.confirm_ownership()
    await workspace.push(commit, base.work_branch, await hosts.origin())
    warnings = [Warned(text=text) for text in workspace.warnings if text not in log.state.warnings]
    log.record(Pushed(commit=commit), *warnings)


async def _open_pull_request(
    state: RunState, site: Site, hosts: Hosts, project: ProjectSettings, reasons: list[str]
) -> str | None:
    if not (forge := hosts.forge):
        return None
    body = pull_request_text(state, reasons, forge.closing_words(state.ticket), forge.body_limit)
    title = title_from(project.naming.pull_request, state.ticket)
    pull = await forge.publish(
        site.base.work_branch, str(site.workspace.base.branch), title, body, draft=bool(reasons)
    )
    return pull.url


def _evidence(state: RunState, tree: str) -> Evidence:
    assert state.plan
    assert state.work
    return Evidence(
        state.steps, tree, state.plan.criteria, state.work.stopped, state.tested, state.linted, state.reviews
    )


def _commit_message(state: RunState, project: ProjectSettings) -> str:
    summary = inert(state.work.summary) if state.work else ""
    return f"{title_from(project.naming.commit, state.ticket)}\n\n{summary}".strip()
