"""Every default, each with its reason. Override one with `-s NAME=VALUE`."""

from .catalogue import *
from .components import *
from .deepweb import *
from .duplicates import *
from .focused import *
from .lookups import *
from .network import *
from .refresh import *
from .runs import *
