"""How the de-renderer, its variants and its controls are named in tables."""

from typing import Any

from intuphys.workflow.config.derender import Derender
from intuphys.workflow.tower_rows import ALL_HEIGHTS


def derender_rows(settings: Derender) -> dict[str, dict[str, Any]]:
    """Return each model's label, group and abilities, by name."""
    full = {
        "label": "De-renderer",
        "group": "derender",
        "heights": ALL_HEIGHTS,
        **dict.fromkeys(("falls", "masks", "gallery", "curve"), True),
        "examples": settings.steps * settings.batch_size,
    }
    rows = {
        "derender": full,
        "derender_point": full
        | {"label": "De-renderer without uncertainty", "gallery": False, "curve": False},
        "derender_direct": full
        | {"label": "Its trunk with a direct fall output", "masks": False, "gallery": False},
    }
    for heights in settings.held_out_heights:
        names = list(map(str, heights))
        rows[f"derender_{''.join(names)}"] = full | {
            "label": f"De-renderer, trained on {' and '.join(names)} blocks",
            "heights": heights,
            "base": "derender",
            "examples": settings.held_out_steps * settings.batch_size,
        }
    return rows
