"""What a diagnostic measures, in a form in which two of them can be compared."""

import ast
import json
from collections.abc import Mapping
from typing import Any

from climweigh.diagnostics.formulas import parse
from climweigh.diagnostics.plans import Read
from climweigh.diagnostics.settings import Formula
from climweigh.sources.archive.variables import cmip_name
from climweigh.sources.region_names import name_key, with_acronyms
from climweigh.sources.selection import measured_variable

Definition = dict[str, Any]  #: by key, with dots between the parts of a term's keys
#: The keys that say only how a diagnostic is shown, or how the data at hand are to be taken.
INCIDENTAL = {"label", "units", "per", "bounds", "source", "resolution", "from_control"}
INCIDENTAL |= {"coverage", "month_coverage", "months", "terms", "of", "against"}
PLACE = ("regions", "lat", "lon", "cells")


def definition_of(read: Read, known: Mapping[str, Definition]) -> Definition:
    """A read's keys, each in one spelling. `known` has those of the terms that were given."""
    diagnostic = read.diagnostic
    if diagnostic.variable in known:
        return known[diagnostic.variable]
    keys = diagnostic.model_dump(mode="json", exclude=INCIDENTAL)
    keys["variable"] = measured_variable(cmip_name(diagnostic.variable), keys.pop("measure"))
    if isinstance(diagnostic.regions, list):
        keys["regions"] = sorted(name_key(one).upper() for one in with_acronyms(diagnostic.regions))
    keys["lat"] = None if diagnostic.lat == (-90, 90) else keys["lat"]
    ends = [one % 360 for one in diagnostic.lon or ()]
    keys["lon"] = ends if len(set(ends)) > 1 else None
    # Cells are matched by place, and a record of a hemisphere's ice names no box.
    if diagnostic.cells or keys["variable"] in ("siarea", "siextent"):
        keys = {key: value for key, value in keys.items() if key not in PLACE}
    if diagnostic.level_asked:
        del keys["period"]["source"], keys["period"]["coverage"]
    if isinstance(diagnostic, Formula):
        keys["formula"] = ast.unparse(parse(diagnostic.formula))
    for name, part in read.parts.items():
        keys |= {f"{name}.{key}": value for key, value in definition_of(part, known).items()}
    return keys


def stored_definition(attrs: Mapping[Any, Any]) -> Definition:
    """The definition that `cw.diagnose` gave an array. It is empty for any other array."""
    return dict(json.loads(attrs.get("definition", "{}")))
