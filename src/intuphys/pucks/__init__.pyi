from .arena import Arena as Arena
from .generation import World as World
from .generation import generate as generate
from .inference.recordings import infer as infer
from .measurement.recordings import measure as measure
from .observers.prediction import predict as predict
from .scene import Scene as Scene
