"""What the work has cost."""

from typing import Annotated, get_args

from fastapi import APIRouter, Query, Request, Response

from ticketsmith.web.access import Viewer
from ticketsmith.web.pages import page
from ticketsmith.web.server import ThisServer
from ticketsmith.web.spending import Costs, Grouping, as_csv, costs

ROWS = 50

router = APIRouter(tags=["Costs"])

Days = Annotated[int, Query(ge=1, le=3660, description="Ending today, in UTC.")]


@router.get("/api/costs")
def read_costs(_: Viewer, server: ThisServer, days: Days = 30, by: Grouping = "model") -> Costs:
    """Every model call, of runs, scopes, chats and learning. Of tickets and scopes, the dearest 50."""
    return costs(server.database, days, by, ROWS)


@router.get("/api/costs.csv", response_class=Response)
def export_costs(_: Viewer, server: ThisServer, days: Days = 30, by: Grouping = "model") -> Response:
    """The same table with all of its rows."""
    saving = {"Content-Disposition": f'attachment; filename="costs-by-{by}.csv"'}
    return Response(as_csv(costs(server.database, days, by, None)), media_type="text/csv", headers=saving)


@router.get("/costs", include_in_schema=False)
def costs_page(
    user: Viewer, server: ThisServer, request: Request, days: Days = 30, by: Grouping = "model"
) -> Response:
    report = read_costs(user, server, days, by)
    return page(request, "costs.html", costs=report, days=days, groupings=get_args(Grouping), most=ROWS)
