"""How each project spells what the command line asks for."""

from dataclasses import dataclass

from climweigh.sources.archive.variables import EXPERIMENTS

#: Each project's names for what the command calls variable, experiment, model and so on.
COMMON = {"variable": "variable_id", "experiment": "experiment_id", "model": "source_id"}
BRANDING = "variable_branding_suffix"
FACETS = {
    "CMIP5": {"member": "ensemble", "table": "cmor_table", "frequency": "time_frequency"},
    "CMIP6": COMMON | {"member": "member_id", "table": "table_id"},
    "CMIP7": COMMON | {"member": "variant_label", "table": BRANDING},
}
#: CMIP5's spellings of facets' values, with the later ones.
SINCE_CMIP6 = {"experiment": EXPERIMENTS, "variable": {"sic": "siconc"}}
#: CMIP7 has no tasmax or tasmin. They are tas with a branding suffix that begins like this.
EXTREMES = {"tmaxavg": "max", "tminavg": "min"}


@dataclass(frozen=True)
class Query:
    """A search, as the command line gives it."""

    project: str
    wanted: dict[str, list[str]]  #: by the command's names, or else by the index's

    @property
    def facets(self) -> dict[str, list[str]]:
        """What to send to an index."""
        facets = {self._facet(name): self._spelled(name) for name in self.wanted}
        if self.project == "CMIP7":
            stored = (
                name.removesuffix("max").removesuffix("min") for name in facets["variable_id"]
            )
            facets["variable_id"] = list(dict.fromkeys([*facets["variable_id"], *stored]))
        return {name: values for name, values in facets.items() if values}

    def accepts(self, facets: dict[str, list[str]]) -> bool:
        """Whether a data set that the index found is wanted: CMIP7's tas may be its tasmax."""
        if self.project != "CMIP7":
            return True
        return bool(self.values("variable", facets) & set(self._spelled("variable")))

    def values(self, name: str, facets: dict[str, list[str]]) -> set[str]:
        """The variables, experiments or models that a data set with these facets answers to."""
        own = set(facets.get(self._facet(name), ()))
        time_label = "".join(facets.get(BRANDING, ())).partition("-")[0]
        if name != "variable" or time_label not in EXTREMES:
            return own
        extremes = {variable + EXTREMES[time_label] for variable in own}
        return extremes | own if self.facets.get(BRANDING) else extremes

    def unmatched(self, found: list[dict[str, list[str]]]) -> list[str]:
        """The variables, experiments and models that none of these data sets answers to."""
        missed = []
        for name in COMMON:
            matched = {value for facets in found for value in self.values(name, facets)}
            missed += [f"{name} {value}" for value in self._spelled(name) if value not in matched]
        return missed

    def _facet(self, name: str) -> str:
        return FACETS[self.project].get(name, name)

    def _spelled(self, name: str) -> list[str]:
        spellings = SINCE_CMIP6.get(name, {})
        if self.project == "CMIP5":
            spellings = {later: early for early, later in spellings.items()}
        return [spellings.get(value, value) for value in self.wanted.get(name, ())]
