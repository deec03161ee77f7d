"""Checks that code runs and code judges. What they find goes back to the developer."""

from ticketsmith.checks.findings import blockers, proof_request, repair_request
from ticketsmith.checks.proof import gather_evidence
from ticketsmith.config.project import ProjectSettings
from ticketsmith.events import Linted, Tested
from ticketsmith.pipeline.outcomes import Outcome, skipped
from ticketsmith.pipeline.rounds import send_back
from ticketsmith.pipeline.run_log import RunLog
from ticketsmith.pipeline.site import Site
from ticketsmith.pipeline.wording import test_result
from ticketsmith.workspace.excerpt import excerpt

UNCHANGED = "nothing has changed since the last time"


async def verify(log: RunLog, site: Site, project: ProjectSettings) -> Outcome:
    """Run the tests with and without the change."""
    state = log.state
    if state.tested and state.tested.tree == log.tree:
        return skipped(UNCHANGED)
    evidence = await gather_evidence(
        site.workspace,
        site.shell,
        site.commands.test,
        ticket_text=state.ticket.text,
        related=state.located.tests if state.located else (),
        budget_seconds=project.limits.test_seconds,
    )
    tested = [Tested(evidence=evidence, tree=log.tree)]
    if problems := blockers(evidence):
        failure = Outcome(" ".join(problems), tested, result="failed")
        return send_back(failure, state, "repair", repair_request(evidence), project.limits.repair_rounds)
    success = Outcome(f"{test_result(evidence)}; {evidence.proof}", tested)
    return send_back(success, state, "prove", proof_request(evidence), limit=1)


async def lint(log: RunLog, site: Site, project: ProjectSettings) -> Outcome:
    """Run the repository's lint command."""
    if not (command := site.commands.lint):
        return skipped("no lint command; set commands.lint in .smith/context.yaml")
    if log.state.linted and log.state.linted.tree == log.tree:
        return skipped(UNCHANGED)
    done = await site.shell.run(command, timeout=project.limits.test_seconds)
    await site.workspace.restore(log.patch)  # A linter that mends files must not change what was judged.
    linted = [Linted(passed=done.exit_code == 0, tree=log.tree)]
    if done.exit_code == 0:
        return Outcome(command, linted)
    request = f"`{command}` failed:\n{excerpt(done.output, log=done.log)}"
    failure = Outcome(f"{command} failed", linted, result="failed")
    return send_back(failure, log.state, "repair", request, project.limits.repair_rounds)
