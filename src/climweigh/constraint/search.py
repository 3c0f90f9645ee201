"""What only all the variants of an analysis together can show."""

import numpy as np

from climweigh.constraint.significance import SIGNIFICANT, group_means, model_means
from climweigh.core.estimates import add_evidence
from climweigh.core.result import Result
from climweigh.validation.significance import FEWEST_UNITS, PERMUTATIONS, Candidate, search_p_value
from climweigh.validation.training import Training


def add_candidate(result: Result, training: Training) -> None:
    """Keep a variant's family means for `add_search`."""
    unit = training.protocol.unit
    families = np.unique(training.labels[unit])
    if len(families) >= FEWEST_UNITS:
        x, y = (group_means(training, unit, values) for values in model_means(training)[1:])
        candidate = {"candidate": Candidate(families.tolist(), x, y), "unit": unit}
        result.add("candidates", candidate | {"seed": training.protocol.seed})


def add_search(result: Result, variants: Result) -> None:
    """The best variant's p-value, alone and allowing for the search that found it."""
    rows = variants.rows("candidates")
    if len(rows) < 2:
        return
    best = min(rows, key=lambda row: float(row["candidate"].smallest_p()))
    alone, name = float(best["candidate"].smallest_p()), best["variant"] or "the main setting"
    searched = search_p_value([row["candidate"] for row in rows], rows[0]["seed"])
    add_evidence(result, alone, quantity=f"p of the best variant ({name})", kind="p-value")
    quantity = "p of the best variant, allowing for the search"
    add_evidence(result, searched, quantity=quantity, kind="p-value")
    floor = ", the smallest value that this test can give" * (searched < 1.5 / PERMUTATIONS)
    result.section(
        "Does the best variant survive the search?",
        f"Of {len(rows)} settings, the most significant correlation of a predictor with the "
        f"target, across {best['unit']} means, is in {name}: p = {alone:.2g} if nothing else had "
        f"been tried. Repeating the whole search on {PERMUTATIONS:,} shuffles of the target gives "
        f"p = {searched:.2g}{floor}. Settings that were tried but are not in the study file are "
        "not allowed for.",
    )
    if alone <= SIGNIFICANT < searched:
        result.note(
            f"The best variant's correlation (p = {alone:.2g}) is not significant once the search "
            f"among {len(rows)} settings is allowed for (p = {searched:.2g}).",
            level="warning",
        )


def add_mean_skill(result: Result, variants: Result) -> None:
    """Each method's skill as a mean over the settings, if it could be tested in all of them."""
    count, table = len(variants.rows("skill", method="equal")), []
    for method in (row["method"] for row in variants.rows("skill", variant="")):
        rows = variants.rows("skill", method=method)
        if 1 < len(rows) == count:
            crpss, c66, c90 = np.mean(
                [[row[key] for key in ("crpss", "coverage66", "coverage90")] for row in rows],
                axis=0,
            )
            lowest = min(row["coverage90"] for row in rows)
            shares = {"In 17–83%": c66, "In 5–95%": c90, "Lowest in 5–95%": lowest}
            shown = {name: f"{share:.0%}" for name, share in shares.items()}
            table.append((crpss, {"Method": method, "Mean CRPSS": f"{crpss:+z.2f}", **shown}))
    if table:
        ranked = [row for _, row in sorted(table, key=lambda pair: -pair[0])]
        result.section(f"Skill over all {count} settings", "Each setting counts once.", ranked)
