"""What the skills add to a request."""

from collections.abc import Collection, Iterator

from pillion.core.catalogue import budget, fit, name_some, some_notices
from pillion.core.language import tr
from pillion.core.text import one_line
from pillion.core.turn import Contribution, Notice, Snapshot, TurnContext
from pillion.skills.arguments import takes_arguments, without_arguments
from pillion.skills.loading import LOADER, SKILLS_BYTES, SKILLS_SHARE
from pillion.skills.skill import Skill
from pillion.skills.state import State
from pillion_protocol.dialog import Section
from pillion_protocol.receipt import Reason

CATALOGUE_BYTES, CATALOGUE_SHARE = 6800, 0.05
# A small model on this machine takes seconds to read each kilobyte.
SMALL_CATALOGUE_BYTES = 600


def contribute(
    state: State, context: TurnContext, snapshot: Snapshot, picked: Collection[str], scopes: Collection[str]
) -> Contribution:
    """`picked` are the client's scopes, and `scopes` also those that files imply."""
    entries, warnings = {}, []
    applied: dict[Skill, Reason] = {}
    usable: list[Skill] = []
    for skill in state.skills.values():
        if obstacle := state.obstacle(skill):
            entries[skill] = skill.entry(*obstacle)
            if obstacle[0] == "unreadable" or skill.id in context.skills:
                warnings.append(_left_out(skill, *obstacle))
            continue
        usable.append(skill)
        if reason := _why_applied(skill, context, snapshot, scopes):
            applied[skill], entries[skill] = reason, skill.entry("overBudget")
        else:
            entries[skill] = skill.entry("notRequested" if skill.is_for(scopes) else "scopeInactive")
    notices = some_notices("skillLeftOut", warnings)
    if unknown := name_some([one_line(name, 64) for name in context.skills if name not in state.skills]):
        notices.append(Notice("skillNotFound", tr("There is no skill {unknown}.", unknown=unknown)))

    standing = {skill: why for skill, why in applied.items() if not _is_in_the_message(skill, context, snapshot)}
    dropped = _over_budget(standing, snapshot)
    if names := name_some([skill.id for skill in dropped]):
        notices.append(
            Notice("skillsOverBudget", tr("These skills do not fit and were left out: {names}.", names=names))
        )
    sent = [skill for skill in applied if skill not in dropped]
    entries |= {skill: skill.entry(applied[skill], applied=True) for skill in sent}
    wanted = [tool for skill in sent for required in skill.required_tools for tool in state.tools_for(required)]
    loadable = [skill for skill in usable if not (skill.hidden or skill.always)]
    catalogues = list(_catalogues(loadable, snapshot, picked, scopes)) if LOADER in snapshot.tool_names else []
    quoted = [*sent, *(skill for _, shown in catalogues for skill in shown)]
    # The tools are chosen once, so a skill counts even if it applies only later. A built-in one has no files to read.
    needs_loader = loadable or any(skill.location.origin != "builtin" for skill in usable)
    return Contribution(
        sections=[
            *(section for section, _ in catalogues),
            *(_section(skill, state) for skill in sent if skill in standing),
        ],
        receipt=[*entries.values(), *(skill.entry("overridden") for skill in state.shadowed)],
        notices=notices,
        roots={skill.location.root for skill in quoted if skill.location.root},
        # A weak model that a shortcut has pointed at one tool is only led astray by more.
        wanted_tools=[*context.named_tools, *(() if snapshot.profile.weak and context.named_tools else wanted)],
        idle_tools=() if needs_loader else (LOADER,),
    )


def _section(skill: Skill, state: State) -> Section:
    return Section(kind="skill", title=skill.id, text=without_arguments(skill.text(state.runs_commands)))


def _is_in_the_message(skill: Skill, context: TurnContext, snapshot: Snapshot) -> bool:
    """Its slash command has sent its text already, with the arguments filled in."""
    stood_before = skill.always or skill.id in snapshot.footprint.loaded_skills
    if stood_before or skill.id not in context.skills or not context.text.startswith("/"):
        return False
    word = context.text.split(maxsplit=1)[0][1:]
    return word in (skill.id, *(each.command for each in skill.shortcuts)) and takes_arguments(skill.prompt)


def _why_applied(skill: Skill, context: TurnContext, snapshot: Snapshot, scopes: Collection[str]) -> Reason | None:
    if skill.id in context.skills:
        return "manual"
    if skill.id in snapshot.footprint.loaded_skills:
        return "requested"
    return "always" if skill.always and _can_afford(skill, snapshot) and skill.is_for(scopes) else None


def _can_afford(skill: Skill, snapshot: Snapshot) -> bool:
    """A small model reads a built-in skill only once it has come to the records."""
    if snapshot.profile.is_small and skill.location.origin == "builtin" and not snapshot.footprint.read_records:
        return False
    return not snapshot.profile.weak


def _over_budget(applied: dict[Skill, Reason], snapshot: Snapshot) -> list[Skill]:
    """Whole skills. Those named for this turn are kept first, then the latest loaded."""
    recency = {name: order for order, name in enumerate(snapshot.footprint.loaded_skills, 1)}
    room, dropped = budget(snapshot.profile, SKILLS_BYTES, SKILLS_SHARE), []
    for skill in sorted(applied, key=lambda skill: (applied[skill] != "manual", -recency.get(skill.id, 0))):
        if skill.size > room:
            dropped.append(skill)
        else:
            room -= skill.size
    return dropped


def _catalogues(
    loadable: list[Skill], snapshot: Snapshot, picked: Collection[str], scopes: Collection[str]
) -> Iterator[tuple[Section, list[Skill]]]:
    """Each list with the skills that it shows. A scope that a file implies gets its own, so no sent list changes."""
    # Skills for the turn's own scopes keep their place when the list is cut.
    first = sorted((each for each in loadable if each.is_for(picked)), key=lambda each: each.scopes in ([], ["global"]))
    lists = {"Skills that you can load": first}
    for scope in sorted({*scopes}.difference(picked)):
        lists[f"Skills for {scope}"] = [each for each in loadable if scope in each.scopes and not each.is_for(picked)]
    room = budget(
        snapshot.profile, SMALL_CATALOGUE_BYTES if snapshot.profile.is_small else CATALOGUE_BYTES, CATALOGUE_SHARE
    )
    for title, skills in lists.items():
        if skills:
            text, shown = fit(tuple(skill.item for skill in skills), room, LOADER)
            yield Section(kind="skill", title=title, text=text), skills[:shown]


def _left_out(skill: Skill, reason: Reason, detail: str | None) -> str:
    if reason == "switchedOff":
        return tr("The skill {id} is switched off.", id=skill.id)
    if reason == "missingTools":
        return tr("The skill {id} needs these missing tools: {detail}.", id=skill.id, detail=detail)
    return tr("The skill {path} is left out: {detail}.", path=skill.location.path, detail=detail)
