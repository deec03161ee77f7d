"""The developer proposes a change, and a person or the headless flag approves it."""

from ticketsmith.agent.tools.plan import Plan as PlanCall
from ticketsmith.events import Approved, FeedbackGiven, PlanProposed
from ticketsmith.pipeline.developer import hear_from_developer
from ticketsmith.pipeline.outcomes import Outcome, Pause
from ticketsmith.pipeline.run_log import RunLog
from ticketsmith.pipeline.team import Team
from ticketsmith.records.plans import Plan


async def plan(log: RunLog, team: Team) -> Outcome:
    """Have the developer propose a change, and wait for its approval."""
    call = await hear_from_developer(log, team, PlanCall, otherwise="Call `plan` next.")
    proposal = Plan.model_validate(call.model_dump())
    return Outcome(proposal.summary, [PlanProposed(plan=proposal)], then=["approval"])


async def approval(log: RunLog) -> Outcome:
    """Unlock edits, or send the plan back."""
    state, go_ahead = log.state, FeedbackGiven(text="Approved.")
    if "plan" in state.approved:
        return Outcome("approved", [go_ahead])
    if state.feedback:
        return Outcome("changes requested", then=["plan"], result="failed")
    if state.request.headless:
        return Outcome("approved at once (headless)", [Approved(subject="plan", by="headless"), go_ahead])
    raise Pause("plan_approval", "Is the plan right?")
