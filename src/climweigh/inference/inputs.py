"""Uncertain inputs as a study gives them, and integration over them.

An input is a number, a distribution, or a formula. A formula is arithmetic on numbers, named terms
and `FUNCTIONS`. Each call of one is an independent draw; a term is drawn once, so formulas that
name it are correlated. Formulas are parsed, and never run as code.

To integrate over an input, `Spread` tabulates it against its normal score z. On that scale every
distribution is the standard normal, and the trapezoid rule converges quickly.
"""

import ast
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Any

import numpy as np
import scipy
from numpy.typing import ArrayLike
from pydantic import AfterValidator, Discriminator, Field, Tag

from climweigh.core.arithmetic import OPERATORS, parse_formula
from climweigh.core.distribution import levels
from climweigh.core.errors import ClimweighError, about, suggest
from climweigh.core.types import Array
from climweigh.core.uncertain import Uncertain
from climweigh.inference.draws import primes
from climweigh.inference.likelihood import log_normal
from climweigh.inference.priors import Prior

DRAWS = 2**18  # behind an input that is a formula
SCORES = np.linspace(-7, 7, 1401)
REACH = 5.0  # of the nodes, in z

Z95 = 1.6448536269514722
MOST_DRAWS = 200  # independent ones behind a set of inputs
MOST_TERMS, DEEPEST = 200, 8  # named ones, and how deeply they may be nested


def _scale(sd: Array) -> Array:
    if np.min(sd) < 0:
        raise ClimweighError(f"a standard deviation is {np.min(sd):g}, but must not be negative")
    return sd


def _split(u: Array, median: Array, below: Array, above: Array) -> Array:
    """Two half normals, each with its own SD."""
    sd = np.where(u < 0.5, _scale(below), _scale(above))
    return np.asarray(median + sd * scipy.special.ndtri(u))


def _student(u: Array, centre: Array, scale: Array, dof: Array) -> Array:
    table = Uncertain(np.zeros(()), 1.0, float(np.mean(dof))).quantile(levels())
    standard = np.interp(u, levels(), table)
    return np.asarray(centre + _scale(scale) * standard)


def _skewed(u: Array, low: Array, median: Array, high: Array) -> Array:
    """The shifted lognormal with these 5, 50 and 95% points."""
    if np.any((high - median) * (median - low) <= 0):
        raise ClimweighError("`skewed` needs its median strictly between its 5% and 95% points")
    skew, z = np.log((high - median) / (median - low)), scipy.special.ndtri(u) / Z95
    shape = z * scipy.special.exprel(skew * z) / scipy.special.exprel(skew)
    return np.asarray(median + (high - median) * shape)


#: Functions of a uniform number and the formula's arguments.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "normal": lambda u, mean, sd: Uncertain(mean, _scale(sd)).quantile(u),
    "student": _student,
    "split": _split,
    "skewed": _skewed,
    "uniform": lambda u, low, high: low + (high - low) * u,
    "uniform68": lambda u, p16, p84: p16 + (p84 - p16) * (u - 0.16) / 0.68,
}


def parse(formula: str) -> ast.expr:
    """A formula's syntax tree. Anything but arithmetic and `FUNCTIONS` is a ValueError."""
    codes = {name: function.__code__ for name, function in FUNCTIONS.items()}
    arguments = {name: code.co_varnames[1 : code.co_argcount] for name, code in codes.items()}
    return parse_formula(formula, arguments)


def _checked(formula: str) -> str:
    parse(formula)
    return formula


def _form(given: object) -> str:
    if isinstance(given, dict | Prior):
        return "a distribution"
    return "a formula" if isinstance(given, str) else "a number"


Input = Annotated[
    Annotated[float, Tag("a number")]
    | Annotated[Prior, Tag("a distribution")]
    | Annotated[str, AfterValidator(_checked), Tag("a formula")],
    Discriminator(_form),
]


Terms = Annotated[dict[str, Input], Field(max_length=MOST_TERMS)]


def terms_behind(given: Input, terms: Mapping[str, Input]) -> set[str]:
    """The terms that an input rests on. An unknown or circular one is a ValueError."""
    found: set[str] = set()
    names = _names(given)
    for _ in range(DEEPEST):
        if unknown := names - terms.keys():
            name = min(unknown)
            raise ValueError(f"no term is named '{name}'. {suggest(name, terms)}")
        found |= names
        names = set().union(*(_names(terms[name]) for name in names))
    if names:
        raise ValueError(
            f"the term '{min(names)}' is defined by itself, or over {DEEPEST} terms deep."
        )
    return found


def _names(given: Input) -> set[str]:
    nodes = list(ast.walk(parse(given))) if isinstance(given, str) else []
    functions = [node.func for node in nodes if isinstance(node, ast.Call)]
    return {node.id for node in nodes if isinstance(node, ast.Name) and node not in functions}


def draw(
    inputs: Mapping[str, Input], terms: Mapping[str, Input], count: int, seed: int = 0
) -> dict[str, Array]:
    """Joint draws of some inputs, evenly spread, and the same each time.

    >>> drawn = draw({"x": "2 * a", "y": "a + 1"}, {"a": "normal(1, 3)"}, 4096)
    >>> round(float(drawn["x"].std()), 1), bool(np.allclose(drawn["x"] / 2 + 1, drawn["y"]))
    (6.0, True)
    """
    drawing = _Drawing(terms, _streams(count, seed))
    return {
        name: np.broadcast_to(drawing.named(name, given), count) for name, given in inputs.items()
    }


def positive(name: str, values: Array, weights: Array | None = None) -> Array:
    """The values of a quantity that must be positive.

    Up to a thousandth of the weight may lie at or below zero, and is moved to the smallest positive
    value. More is refused.
    """
    if (stray := np.average(values <= 0, weights=weights)) > 1e-3:
        raise ClimweighError(
            f"{name} must be positive, but {stray:.1%} of its probability is not. Correct it, or "
            "give it as a distribution with `lower: 0`."
        )
    return np.asarray(np.maximum(values, values[values > 0].min()))


def _streams(count: int, seed: int) -> Iterator[Array]:
    """Richtmyer's points: multiples of the root of a prime, modulo 1, shifted at random.

    Two streams are correlated if small multiples of their roots nearly agree, so each takes the
    best of several primes. Sobol's points will not do: with some thirty factors they misplaced a
    density by a tenth.
    """
    unused = primes()
    a, b = np.array([(a, b) for a in range(1, 49) for b in range(1, 48 // a + 1)]).T
    a, b = (one[np.gcd(a, b) == 1, None] for one in (a, b))
    steps, taken = np.arange(float(count)), np.zeros(1)
    for shift in np.random.default_rng(seed).random(MOST_DRAWS):
        roots = np.sqrt(list(islice(unused, 8))) % 1
        beats = a * roots[:, None, None] + b * np.append(taken, -taken)
        gaps = np.abs(beats - beats.round()) * (a * b)
        taken = np.append(taken, roots[gaps.min(axis=(1, 2)).argmax()])
        points = steps * taken[-1] + shift
        yield (points - np.floor(points)).clip(1e-12)
    raise ClimweighError(f"the inputs are over the limit of {MOST_DRAWS} uncertain terms")


class _Drawing:
    """Evaluates inputs, taking a fresh stream of uniform numbers for each independent draw."""

    def __init__(self, terms: Mapping[str, Input], streams: Iterator[Array]) -> None:
        self.terms, self.streams = terms, streams
        self.known: dict[str, Array] = {}

    def named(self, name: str, given: Input) -> Array:
        with about(name), np.errstate(all="ignore"):
            values = self._input(given)
        if not np.isfinite(values).all():
            raise ClimweighError(f"{name} is not always a finite number. Check '{given}'.")
        return values

    def _input(self, given: Input) -> Array:
        if isinstance(given, Prior):  # tabulated, as some of scipy's quantiles are slow
            return np.asarray(np.interp(next(self.streams), levels(), given.quantile(levels())))
        return self._node(parse(given)) if isinstance(given, str) else np.asarray(given, float)

    def _node(self, node: Any) -> Any:
        match node:
            case ast.Name(id=name):
                if name not in self.known:
                    self.known[name] = self.named(name, self.terms[name])
                return self.known[name]
            case ast.BinOp():
                return OPERATORS[type(node.op)](self._node(node.left), self._node(node.right))
            case ast.UnaryOp():
                return OPERATORS[type(node.op)](self._node(node.operand))
            case ast.Call(func=ast.Name(id=name)):
                return FUNCTIONS[name](next(self.streams), *map(self._node, node.args))
        return np.asarray(node.value, float)


@dataclass(frozen=True)
class Spread:
    """The distribution of one input.

    >>> round(float(Spread.of("normal(1, 3) + normal(0, 4)").cdf(6)), 3)
    0.841
    """

    name: str
    values: Array  #: at `SCORES`
    exact: Prior | None = None

    @classmethod
    def of(
        cls, given: Input, name: str = "input", terms: Mapping[str, Input] | None = None
    ) -> "Spread":
        """From a number, a distribution or a formula."""
        if isinstance(given, Prior):
            return cls(name, given.quantile(scipy.special.ndtr(SCORES)), given)
        if isinstance(given, str):
            return cls.from_draws(draw({name: given}, terms or {}, DRAWS)[name], name)
        return cls(name, np.full(SCORES.shape, float(given)))

    @classmethod
    def from_draws(cls, draws: Array, name: str = "input") -> "Spread":
        """A smooth curve through some of the sample's quantiles, continued as a normal's."""
        scores = np.linspace(-3.6, 3.6, 19)
        knots = np.sort(draws)[(scipy.special.ndtr(scores) * len(draws)).astype(int)]
        curve = scipy.interpolate.PchipInterpolator(scores, knots)
        inside = SCORES.clip(scores[0], scores[-1])
        slopes = np.diff(knots)[np.where(SCORES < 0, 0, -1)] / (scores[1] - scores[0])
        return cls(name, curve(inside) + slopes * (SCORES - inside))

    @property
    def fixed(self) -> bool:
        """Whether it is known exactly."""
        return bool(self.values[0] == self.values[-1])

    def at(self, score: ArrayLike) -> Array:
        """The values at these normal scores; 0 gives the median."""
        return np.asarray(np.interp(np.asarray(score), SCORES, self.values))

    def scores(self, step: float) -> Array:
        """Evenly spaced normal scores to integrate over; one, if the input is fixed."""
        return np.zeros(1) if self.fixed else np.linspace(-REACH, REACH, int(2 * REACH / step) + 1)

    def nodes(self, step: float) -> tuple[Array, Array]:
        """Values, and weights that sum to 1."""
        weights = np.exp(-(self.scores(step) ** 2) / 2)
        return self.at(self.scores(step)), weights / weights.sum()

    def cdf(self, x: ArrayLike) -> Array:
        """The probability of `x` or less."""
        return np.asarray(np.interp(np.asarray(x), self.values, scipy.special.ndtr(SCORES)))

    def log_density(self, x: ArrayLike) -> Array:
        """The log density, which is also the log likelihood of an estimate with this error."""
        if self.exact:
            return self.exact.log_density(x)
        if self.fixed:
            raise ClimweighError(
                f"{self.name} is an observation, so it needs an error. Write, say, "
                f"{{loc: {self.values[0]:g}, scale: 0.1}}."
            )
        slope = np.maximum(np.gradient(self.values, SCORES), 1e-300)
        log = log_normal(SCORES, 0, 1) - np.log(slope)
        return np.asarray(np.interp(np.asarray(x), self.values, log, -np.inf, -np.inf))

    def require_positive(self) -> "Spread":
        """The distribution, checked and clipped by `positive`."""
        return Spread(self.name, positive(self.name, self.values, np.exp(-(SCORES**2) / 2)))
