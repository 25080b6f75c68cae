from .arena import Arena as Arena
from .generation import World as World
from .generation import generate as generate
from .inference.recordings import infer as infer
from .observers.prediction import predict as predict
from .scene import Scene as Scene
