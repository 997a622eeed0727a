"""The stages of a request: scopes, personal rules, project rules, skills and tools.

Each is a function of the turn's context, the request's snapshot and the stages before it.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from pillion.core.clock import describe_day
from pillion.core.footprint import Footprint
from pillion.core.home import Home
from pillion.core.turn import Contribution, Notice, Snapshot, TurnContext
from pillion.providers.config import Provider
from pillion.providers.injection import load_policy
from pillion.providers.models import Models
from pillion.records.catalogue import BY_NAME as RECORD_TOOLS
from pillion.records.provider import SKILL_FOLDER
from pillion.rules import personal_stage
from pillion.rules.personal import PersonalRules
from pillion.rules.personal_stage import PersonalContribution
from pillion.rules.project import ProjectRules
from pillion.skills import stage as skill_stage
from pillion.skills.skills import Skills
from pillion.skills.state import SWITCHES as SKILL_SWITCHES
from pillion.skills.state import State
from pillion.tools.mcp import instructions
from pillion.tools.offer import Offer
from pillion.tools.registry import ToolRegistry, Toolset


@dataclass(frozen=True)
class Material:
    """All that applies to one request, before it is laid out."""

    snapshot: Snapshot
    scopes: Collection[str]
    # None when a backend adds its own policy and product prompt.
    policy: str | None
    personal: PersonalContribution
    contributions: Sequence[Contribution]
    toolset: Toolset
    offer: Offer
    local_date: str

    @property
    def notices(self) -> list[Notice]:
        of_tools = (Notice("toolsLeftOut", problem) for problem in self.toolset.problems)
        return [*(notice for stage in self.contributions for notice in stage.notices), *of_tools]


@dataclass(frozen=True)
class Stages:
    home: Home
    models: Models
    personal_rules: PersonalRules
    project_rules: ProjectRules
    skills: Skills
    tools: ToolRegistry

    def run(self, context: TurnContext, provider: Provider, footprint: Footprint) -> Material:
        """Reads everything afresh, so call it on a thread."""
        settings, switches, shelf = self.home.settings(), self.home.preferences.switches(), self.skills.shelf()
        skill_switches = switches.get(SKILL_SWITCHES, {})
        # The record tools go with their skill.
        barred = RECORD_TOOLS if State(shelf, skill_switches, ()).is_switched_off(SKILL_FOLDER.name) else ()
        toolset = self.tools.toolset(settings, context.tool_patterns, barred)
        snapshot = Snapshot(self.models.profile(provider), settings, switches, toolset.names, footprint)

        skill_state = State(shelf, skill_switches, toolset.names)
        scopes = personal_stage.active_scopes(context, snapshot)
        personal = personal_stage.contribute(self.personal_rules, snapshot, scopes, skill_state.scopes)
        project = self.project_rules.contribute(context, snapshot)
        skills = skill_stage.contribute(skill_state, context, snapshot, scopes.picked, scopes.all)
        contributions = (personal, project, skills, instructions.contribute(toolset.tools.values(), snapshot))
        return Material(
            snapshot=snapshot,
            scopes=scopes.all,
            policy=None if provider.kind == "backend" else load_policy(self.home.path),
            personal=personal,
            contributions=contributions,
            toolset=toolset,
            offer=self.tools.offer(toolset, context, snapshot, contributions),
            local_date=describe_day(datetime.now(settings.timezone)),
        )
