"""The menus that say what Compare tests, and what its model allows for."""

from itertools import combinations

from dash import html

from sciviz_dash.analysis.plan import Plan, Test
from sciviz_dash.basis import study_settings
from sciviz_dash.charts.study import SIDES
from sciviz_dash.dataset.study import Study
from sciviz_dash.queries import studies
from sciviz_dash.queries.results import Ready
from sciviz_dash.session.command import Command
from sciviz_dash.session.commands.study import (
    allow_for,
    choose_conditions,
    choose_test,
    compare_between,
)
from sciviz_dash.session.context import Context
from sciviz_dash.web.controls import Markup, block, command_menu, menu, swatch

_MOST_GROUPS = 12


def tools(context: Context) -> list[Markup]:
    """Offer the tests that the conditions allow, and for a pair the two conditions."""
    study = context.need(studies.study(context.data))
    known = study.values("condition")
    asked = study_settings.question(context)
    parts: list[Markup] = []
    if len(known) > 2:
        offers_trend = study.scale or asked.plan.test == "trend"
        tests: dict[Test, str | None] = {
            "any": "Do any conditions differ?",
            "trend": "Is there a trend?" if offers_trend else None,
            "pair": "Do two conditions differ?",
        }
        parts.append(menu("Question", tests, asked.plan.test or "pair", choose_test))
    if len(known) > 1 and asked.plan.test == "pair":
        first, second = asked.conditions or known[:2]
        parts.append(_pair(known, first, second, coloured=asked.plan.between is None))
    return parts


def model_row(context: Context) -> Markup:
    """Offer the sheet's other columns, to allow for or as a second factor."""
    study = context.need(studies.study(context.data))
    plan = study_settings.question(context).plan
    menus = [*_covariates(study, plan), *_second_factor(study, plan)]
    return block("model-row", *menus) if menus else None


def has_ways_out(context: Context) -> bool:
    """Tell whether a comparison that fails would work without its covariates and second factor."""
    asked = study_settings.question(context)
    plain = studies.contrast(context.data, asked.conditions, Plan(test=asked.plan.test))
    is_plain = not (asked.plan.covariates or asked.plan.between)
    return not is_plain and isinstance(context.get(plain), Ready)


def _pair(known: list[str], first: str, second: str, *, coloured: bool) -> Markup:
    names = {name: name for name in known}

    def as_first(name: str) -> Command:
        return choose_conditions(name, first if name == second else second)

    def as_second(name: str) -> Command:
        return choose_conditions(second if name == first else first, name)

    return block(
        "sides",
        swatch(SIDES[0]) if coloured else None,
        menu("First condition", names, first, as_first),
        html.Span("→"),
        swatch(SIDES[1]) if coloured else None,
        menu("Second condition", names, second, as_second),
    )


def _covariates(study: Study, plan: Plan) -> list[Markup]:
    """Make a menu whose entries each put one column into the model, or take it out."""
    chosen = plan.covariates
    others = [name for name in study.covariates if name not in (*chosen, plan.between)]
    if not (chosen or others):
        return []
    title = f"Allowing for {', '.join(chosen)}" if chosen else "Allow for…"
    groups: dict[str, dict[Command | None, str]] = {
        "Allow for": {allow_for(name, True): name for name in others},
        "No longer allow for": {allow_for(name, False): name for name in chosen},
    }
    help = "Adjust for sex, age or the like, so that it is not mistaken for the condition's effect"
    return [command_menu("Allow for", {None: title}, None, groups, help)]


def _second_factor(study: Study, plan: Plan) -> list[Markup]:
    factors = {
        name: groups
        for name in study.model_columns
        if 1 < len(groups := study.group_names(name)) <= min(_MOST_GROUPS, len(study.table) / 2)
    }
    if plan.between:
        factors.setdefault(plan.between, ())
    if not factors:
        return []
    none = "No second factor" if plan.between else "Does the effect differ by…"
    entries: dict[Command | None, str] = {compare_between(None, None): none}
    entries |= {compare_between(name, None): f"Does it differ by {name}?" for name in factors}
    groups = factors.get(plan.between or "", ())
    pairs = [*combinations(groups, 2)] if len(groups) > 2 else []
    two_groups: dict[Command | None, str] = {
        compare_between(plan.between, pair): "In {1} against {0}?".format(*pair)
        for pair in [*pairs, *filter(None, [plan.groups])]
    }
    current = compare_between(plan.between, plan.groups)
    help = "Ask whether the condition's effect is larger in one group than in another"
    return [command_menu("Second factor", entries, current, {"Two groups": two_groups}, help)]
