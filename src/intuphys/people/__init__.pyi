from .comparison import Comparison as Comparison
from .comparison import compare as compare
from .trials import read_trials as read_trials
