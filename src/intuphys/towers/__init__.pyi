from .export import export_towers as export_towers
from .world.generation import generate as generate
from .world.render import render as render
from .world.scene import Scene as Scene
from .world.scene import SceneTable as SceneTable
