"""What the learning loop has found, and whether its fixes worked."""

from fastapi import APIRouter, Request, Response

from ticketsmith.learning.places import name_of
from ticketsmith.learning.status import LearningStatus, learning_status
from ticketsmith.web.access import Viewer
from ticketsmith.web.diffs import read_diff
from ticketsmith.web.pages import page
from ticketsmith.web.server import ThisServer

router = APIRouter(tags=["Learning"])


@router.get("/api/learning")
def read_learning(_: Viewer, server: ThisServer) -> LearningStatus:
    """Recurring problems, proposals with their rechecks, and stale claims."""
    return learning_status(server.database)


@router.get("/learning", include_in_schema=False)
def learning_page(user: Viewer, server: ThisServer, request: Request) -> Response:
    learned = read_learning(user, server)
    return page(request, "learning.html", learned=learned, name_of=name_of, read_diff=read_diff)
