"""What identifies a puck scene, whatever its id. Response files store this, so it must never change."""

from typing import TYPE_CHECKING

from intuphys.towers.digests import numbers_digest

if TYPE_CHECKING:
    from intuphys.pucks import scene as puck_scene


def puck_digest(scene: "puck_scene.Scene") -> str:
    """Of the pucks, the patches, and where each puck is at each step."""
    heading = f"pucks {len(scene.colors)} {len(scene.patch_colors)}"
    return numbers_digest(heading, scene.colors, scene.patch_colors, scene.patches, scene.states[..., :2])
