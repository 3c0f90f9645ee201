"""The arithmetic of a formula, on values that have units."""

import ast
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from climweigh.core import units
from climweigh.core.arithmetic import OPERATORS, parse_formula
from climweigh.core.errors import ClimweighError
from climweigh.diagnostics.conversion import DIFFERENCES, LEVELS, UNCLEAR

MOST_PARTS = 200  # numbers, names and operators in one formula
FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "abs": np.abs,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
}


@dataclass(frozen=True)
class WithUnits:
    """Values and their units."""

    values: Any
    units: str | None = None  #: None for a number that is written in the formula
    #: How often it holds the zero of a temperature scale: 1 for a temperature, 0 for a difference
    #: of two, and NaN if that is unknown.
    zeros: float = 0.0

    @classmethod
    def of(cls, values: Any, attrs: Mapping[str, Any]) -> "WithUnits":
        """Values with the attributes `units` and `temperatures` of a diagnostic."""
        zeros = {LEVELS: 1.0, DIFFERENCES: 0.0, UNCLEAR: math.nan}[attrs["temperatures"]]
        given = "1" if attrs.get("statistic") == "autocorrelation" else attrs["units"]
        return cls(values, given, zeros if units.is_temperature(given) else 0.0)

    @property
    def temperatures(self) -> str:
        """The attribute `temperatures` of a diagnostic with these values."""
        known: dict[float, str] = {0: DIFFERENCES, 1: LEVELS}
        return known.get(round(self.zeros, 9), UNCLEAR)

    def to(self, wanted: str) -> "WithUnits":
        """The same in other units. Raises `OtherUnits` if there is no conversion."""
        change = units.conversion(self.units or "", wanted)
        if change.offset and math.isnan(self.zeros):
            raise units.OtherUnits(
                f"values in {self.units} could be temperatures or temperature changes (say which "
                "with `anomaly` on their data set)"
            )
        shift = change.offset * self.zeros if change.offset else 0.0
        return WithUnits(self.values * change.scale + shift, wanted, self.zeros)

    def from_true_zero(self) -> "WithUnits":
        """Temperatures in K, as a product or a ratio needs them. Anything else is left as it is."""
        return self.to("K") if units.is_temperature(self.units or "") else self


def parse(formula: str) -> ast.expr:
    """A formula's syntax tree. Anything but arithmetic and `FUNCTIONS` is a ValueError."""
    return parse_formula(formula, dict.fromkeys(FUNCTIONS, ("x",)), MOST_PARTS)


def symbols(formula: str) -> list[str]:
    """The names of a formula's terms.

    >>> symbols("sqrt(a * a + b) / 2")
    ['a', 'b']
    """
    nodes = list(ast.walk(parse(formula)))
    called = [node.func for node in nodes if isinstance(node, ast.Call)]
    return sorted({node.id for node in nodes if isinstance(node, ast.Name) and node not in called})


def multiplies_by_100(formula: str) -> bool:
    """Whether a formula has the factor with which a fraction is written as a percentage.

    >>> multiplies_by_100("100 * (a - b) / b"), multiplies_by_100("a / 100")
    (True, False)
    """
    products = [
        node
        for node in ast.walk(parse(formula))
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult)
    ]
    factors = (one for node in products for one in (node.left, node.right))
    return any(isinstance(one, ast.Constant) and one.value == 100 for one in factors)


def calculate(formula: str, terms: Mapping[str, WithUnits]) -> WithUnits:
    """A formula's value and units. Where it is undefined, the value is not finite.

    >>> terms = {"a": WithUnits(0.6, "K/decade"), "b": WithUnits(0.02, "K/year")}
    >>> ratio = calculate("a / b", terms)
    >>> round(ratio.values, 9), ratio.units
    (3.0, '1')
    """
    with np.errstate(all="ignore"):
        return _value(parse(formula), terms)


def quotient(top: WithUnits, bottom: WithUnits) -> WithUnits:
    """One divided by the other. A ratio of like things has the units 1."""
    if top.units and bottom.units and units.convertible(bottom.units, top.units):
        top = top.from_true_zero()
        return WithUnits(top.values / bottom.to(top.units or "").values, "1")
    return _product(top, bottom, -1)


def _value(node: ast.expr, terms: Mapping[str, WithUnits]) -> WithUnits:
    match node:
        case ast.Name(id=name):
            return terms[name]
        case ast.Constant(value=int(number) | float(number)):
            return WithUnits(np.float64(number))
        case ast.UnaryOp(op=sign, operand=operand):
            return _product(WithUnits(OPERATORS[type(sign)](1.0)), _value(operand, terms), 1)
        case ast.Call(args=arguments):
            operands = [_value(one, terms) for one in arguments]
        case ast.BinOp(left=left, right=right):
            operands = [_value(left, terms), _value(right, terms)]
    try:
        return _applied(node, *operands)
    except units.OtherUnits as reason:
        raise ClimweighError(
            f"The units in '{ast.unparse(node)}' do not fit: {reason}. Correct the formula, or the "
            "`units` of its terms."
        ) from None


def _applied(node: ast.expr, first: WithUnits, *others: WithUnits) -> WithUnits:
    match node:
        case ast.Call(func=ast.Name(id="sqrt")):
            return _power(first, WithUnits(0.5))
        case ast.Call(func=ast.Name(id="abs")):
            first = first.from_true_zero()
            return replace(first, values=abs(first.values), zeros=first.zeros and math.nan)
        case ast.Call(func=ast.Name(id=name)):
            pure = first.to("1") if first.units else first
            return replace(pure, values=FUNCTIONS[name](pure.values))
        case ast.BinOp(op=ast.Add() | ast.Sub() as sign):
            return _sum(first, others[0], OPERATORS[type(sign)])
        case ast.BinOp(op=ast.Mult()):
            return _product(first, others[0], 1)
        case ast.BinOp(op=ast.Div()):
            return quotient(first, others[0])
    return _power(first, others[0])


def _sum(left: WithUnits, right: WithUnits, add: Callable[[Any, Any], Any]) -> WithUnits:
    """A sum in the units of its left side. A written number takes those of the other side."""
    if left.units is None or right.units is None:
        other = right if left.units is None else left
        if other.units and units.is_percent(other.units):
            raise units.OtherUnits(
                "a number beside a term in % could be a fraction or a percentage (give the term "
                '`units: "1"`)'
            )
        return WithUnits(add(left.values, right.values), other.units, other.zeros and math.nan)
    right = right.to(left.units)
    return WithUnits(add(left.values, right.values), left.units, add(left.zeros, right.zeros))


def _product(left: WithUnits, right: WithUnits, power: int) -> WithUnits:
    """left * right ** power, where the power is 1 or -1."""
    apply = OPERATORS[ast.Mult if power == 1 else ast.Div]
    if right.units is None:
        zeros = float(apply(left.zeros, right.values))
        return WithUnits(apply(left.values, right.values), left.units, zeros)
    if left.units is None and power == 1:
        return _product(right, left, 1)
    left, right = left.from_true_zero(), right.from_true_zero()
    combined = units.product(
        ("1" if left.units is None else left.units, 1), (right.units or "", power)
    )
    unclear = (left.zeros or right.zeros) and units.is_temperature(combined)
    return WithUnits(apply(left.values, right.values), combined, math.nan if unclear else 0.0)


def _power(base: WithUnits, exponent: WithUnits) -> WithUnits:
    if exponent.units is not None:  # a term, so both must be pure numbers
        base, exponent = (one.to("1") if one.units else one for one in (base, exponent))
        return WithUnits(np.power(base.values, exponent.values), "1")
    base = base.from_true_zero()
    raised = None if base.units is None else units.product((base.units, float(exponent.values)))
    return WithUnits(np.power(base.values, exponent.values), raised, base.zeros and math.nan)
