"""Arithmetic that a study writes as text. It is parsed, and never run as code."""

import ast
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from climweigh.core.errors import suggest

MOST_PARTS = 500  # numbers, names and operators in one formula
OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


def parse_formula(
    formula: str, functions: Mapping[str, Sequence[str]], most_parts: int = MOST_PARTS
) -> ast.expr:
    """A formula's syntax tree. Anything but arithmetic and these functions is a ValueError.

    `functions` gives the names of each function's arguments.
    """
    try:
        tree = ast.parse(" ".join(formula.split()), mode="eval").body
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError(f"'{formula[:80]}' is neither a number nor a formula.") from None
    parts = [node for node in ast.walk(tree) if isinstance(node, ast.expr)]
    if len(parts) > most_parts:
        raise ValueError(f"the formula is over the limit of {most_parts} parts. Use `terms`.")
    for node in parts:
        match node:
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                if name not in functions:
                    raise ValueError(f"there is no function '{name}'. {suggest(name, functions)}")
                if len(arguments) != len(wanted := functions[name]):
                    raise ValueError(f"'{ast.unparse(node)}' must be {name}({', '.join(wanted)}).")
            case ast.BinOp(op=sign) | ast.UnaryOp(op=sign) if type(sign) in OPERATORS:
                pass
            case ast.Constant(value=int(number) | float(number)) if number < 1e300:
                pass
            case ast.Name():
                pass
            case _:
                raise ValueError(
                    f"'{ast.unparse(node)}' is not allowed in a formula. Use numbers, terms, "
                    f"+ - * / ** and {', '.join(functions)}."
                )
    return tree
