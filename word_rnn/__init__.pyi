from .blending.blend import blend as blend
from .language_model import LanguageModel as LanguageModel
from .language_model import load as load
from .loop.run import Extension as Extension
from .loop.run import Periodic as Periodic
from .loop.run import Phase as Phase
from .loop.run import Run as Run
from .loop.triggers import any_of as any_of
from .loop.triggers import at as at
from .loop.triggers import every as every
from .loop.triggers import on_new_best as on_new_best
from .messages import WordRnnError as WordRnnError
from .training.train import train as train

__version__: str
