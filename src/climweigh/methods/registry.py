"""The methods that studies and `climweigh constrain` can name."""

from climweigh.methods import published
from climweigh.methods.calibrated import Calibrated
from climweigh.methods.knutti import Knutti
from climweigh.methods.votes import Equal, Family
from climweigh.validation.interface import Method

#: In the order of the result tables. The last that an analysis asks for is its headline.
_IN_ORDER: tuple[type[Method], ...] = (Equal, Family, Knutti, *published.METHODS, Calibrated)
METHODS = {method.name: method for method in _IN_ORDER}
