"""A view as Markdown, for a person or a model."""

from ticketsmith.knowledge.views.records import SUBJECTS, Fact, View
from ticketsmith.knowledge.words import words

FACTS_A_VIEW = 60
_LEAST_FACTS_A_SECTION = 20


def view_text(view: View, about: str = "", most: int = FACTS_A_VIEW) -> str:
    """`about` keeps only the facts that share words with it, those that share the most first."""
    wanted = set(words(about))
    parts = [f"# {view.name}{f' at {view.commit[:8]}' if view.commit else ''}: {SUBJECTS[view.name]}"]
    if view.interpretation:
        remarks = [
            f"- {remark.text} ({', '.join(remark.files)}{'; changed since' * remark.outdated})"
            for remark in view.interpretation.remarks
        ]
        parts += _block(f"Interpretation, written by {view.interpretation.model}", _on(remarks, wanted), most)
    share = max(most // max(len(view.sections), 1), _LEAST_FACTS_A_SECTION)
    for section in view.sections:
        parts += _block(section.title, _on([_line(fact) for fact in section.facts], wanted), share)
    return "\n\n".join(
        parts if parts[1:] else [*parts, "Nothing matches." if wanted else "Nothing was found."]
    )


def _line(fact: Fact) -> str:
    where = (
        f" ({fact.path}{f':{fact.line}' if fact.line else ''})" if fact.path not in ("", fact.name) else ""
    )
    return f"- {fact.name}{f': {fact.detail}' if fact.detail else ''}{where}"


def _on(lines: list[str], wanted: set[str]) -> list[str]:
    if not wanted:
        return lines
    shared = {line: len(wanted.intersection(words(line))) for line in lines}
    return sorted(filter(shared.get, lines), key=lambda line: -shared[line])


def _block(title: str, lines: list[str], most: int) -> list[str]:
    rest = [f"[{len(lines) - most} more. Narrow the view with `about`.]"] if len(lines) > most else []
    return ["\n".join([f"## {title}", *lines[:most], *rest])] if lines else []
