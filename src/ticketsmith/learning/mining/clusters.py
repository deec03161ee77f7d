"""Groups the glitches that keep coming back."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date, timedelta
from itertools import chain, islice, zip_longest

from ticketsmith.learning.records import (
    AgentName,
    Cluster,
    Glitch,
    MinedLog,
    Sample,
    Session,
    Signal,
    Week,
    identity,
)

LEAST_SESSIONS = 3
WIDESPREAD = 3
"""In this many repositories, a glitch is no longer one repository's."""
SAMPLES = 6
WEEKS = 12

Sighting = tuple[Session, Glitch]
Census = Counter[tuple[str, AgentName, date]]


def sessions_in(logs: Iterable[MinedLog]) -> list[Session]:
    """A sub-agent's log joins its session, and a second copy of a log adds nothing."""
    found: dict[str, Session] = {}
    for session in (session for log in logs for session in log.sessions):
        if other := found.get(session.id):
            parts = sorted((*other.glitches, *session.glitches), key=lambda glitch: glitch.incidents)
            glitches = {(glitch.signal, glitch.fingerprint, glitch.at): glitch for glitch in parts}
            first = min(other, session, key=lambda each: each.started)
            session = first.model_copy(update={"glitches": tuple(glitches.values())})
        found[session.id] = session
    return list(found.values())


def find_clusters(sessions: Collection[Session]) -> list[Cluster]:
    """The most widespread first."""
    sightings: dict[tuple[Signal, str], list[Sighting]] = defaultdict(list)
    for session in sessions:
        for glitch in session.glitches:
            sightings[glitch.signal, glitch.fingerprint].append((session, glitch))
    census = Counter((session.repository, session.agent, _monday(session)) for session in sessions)
    clusters = (
        _cluster(scope, seen, census) for group in sightings.values() for scope, seen in _scopes(group)
    )
    return sorted(clusters, key=lambda cluster: (-cluster.sessions, -cluster.incidents, cluster.id))


def _scopes(group: Sequence[Sighting]) -> Iterator[tuple[str | None, Sequence[Sighting]]]:
    local = _by_repository(group)
    frequent = {place: seen for place, seen in local.items() if _count(seen) >= LEAST_SESSIONS}
    yield from frequent.items()
    if len(local) >= WIDESPREAD or (not frequent and _count(group) >= LEAST_SESSIONS):
        yield None, group


def _cluster(scope: str | None, seen: Sequence[Sighting], census: Census) -> Cluster:
    agents = sorted({session.agent for session, _ in seen})
    weekly: Counter[date] = Counter()
    for (repository, agent, week), count in census.items():
        if scope in (None, repository) and agent in agents:
            weekly[week] += count
    affected = Counter(map(_monday, {session.id: session for session, _ in seen}.values()))
    places = sorted(_by_repository(seen).items(), key=lambda item: (-_count(item[1]), item[0]))
    glitch = seen[0][1]
    return Cluster(
        id=identity(glitch.signal, glitch.fingerprint, scope),
        signal=glitch.signal,
        fingerprint=glitch.fingerprint,
        repository=scope,
        seen_in=tuple(place for place, _ in places),
        agents=tuple(agents),
        sessions=affected.total(),
        incidents=sum(glitch.incidents for _, glitch in seen),
        out_of=weekly.total(),
        first_seen=min(glitch.at for _, glitch in seen),
        last_seen=max(glitch.at for _, glitch in seen),
        samples=tuple(islice(_samples([there for _, there in places]), SAMPLES)),
        trend=tuple(
            Week(start=week, sessions=weekly[week], affected=affected[week])
            for week in sorted(weekly)[-WEEKS:]
        ),
    )


def _samples(places: Sequence[Sequence[Sighting]]) -> Iterator[Sample]:
    """One from each session, the newest first, taking the repositories in turn."""
    newest_first = (sorted(seen, key=lambda pair: pair[1].at, reverse=True) for seen in places[:SAMPLES])
    shown = set()
    for session, glitch in filter(None, chain.from_iterable(zip_longest(*newest_first))):
        if session.id not in shown:
            shown.add(session.id)
            yield Sample(
                session=identity(session.id),
                agent=session.agent,
                at=glitch.at,
                incidents=glitch.incidents,
                example=glitch.example,
            )


def _by_repository(seen: Iterable[Sighting]) -> dict[str, list[Sighting]]:
    places = defaultdict(list)
    for sighting in seen:
        places[sighting[0].repository].append(sighting)
    return places


def _count(seen: Iterable[Sighting]) -> int:
    return len({session.id for session, _ in seen})


def _monday(session: Session) -> date:
    return session.started.date() - timedelta(days=session.started.weekday())
