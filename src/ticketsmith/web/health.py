"""GET /health, for load balancers and probes."""

from fastapi import APIRouter
from fastapi.responses import JSONResponse

from ticketsmith.errors import Unavailable
from ticketsmith.web.server import ThisServer

router = APIRouter()


@router.get("/health")
def health(server: ThisServer) -> JSONResponse:
    """Anyone may ask, so it tells nothing but whether the database answers."""
    try:
        server.store.newest(1)
    except Unavailable:
        return JSONResponse({"status": "unavailable"}, 503)
    return JSONResponse({"status": "ok"})
