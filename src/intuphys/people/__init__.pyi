from .comparison import Comparison as Comparison
from .comparison import compare as compare
from .towers.fitting import fit_observer as fit_observer
from .towers.observers import Observer as Observer
from .towers.observers import load_observer as load_observer
from .trials import read_trials as read_trials
