"""What an author copies from a report: a paragraph on the methods, and BibTeX."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from climweigh.constraint.outcome import ConstraintOutcome
from climweigh.figures.names import method_name
from climweigh.figures.words import capital, counted, listed
from climweigh.methods.registry import METHODS
from climweigh.methods.votes import Equal
from climweigh.report.answers import observations
from climweigh.report.chapter import Chapter
from climweigh.report.wording import UNCHECKED
from climweigh.report.works import WORKS, Work

#: The authors and the year with which a reference starts, as in `Ribes, Qasmi and Gillett 2021`.
_NAME = r"[^\W\d_a-z][^\W\d_]+(?:-[^\W\d_]+)?"
AUTHORS = re.compile(
    rf"({_NAME}(?:, {_NAME})*(?: and (?:[A-Z]+ )?{_NAME}| et al\.)?) ((?:19|20)\d\d)\b"
)
IDENTIFIERS = {"doi": r"doi:(10\.[^\s,;]*[^\s,;).])", "eprint": r"arXiv:([\d.]*\d)"}
HOW = {
    "combined": "Emergent constraints were multiplied as independent likelihoods",
    "comparison": "Samples of runs were compared, with one vote for each model",
    "spread": "The variance was split among scenarios, models and internal variability",
    "variability-psi": "Sensitivity was inferred from Ψ, as simulated by an energy-balance model",
    "variability-series": "An energy-balance model was fitted to a whole temperature series",
    "energy-budget": "Sensitivity was inferred from the changes in the global energy budget",
    "synthesis": "The likelihoods of several lines of evidence were multiplied with a prior",
    "priors-compared": "Posteriors of sensitivity were computed on a grid under several priors",
    "calibration": "A simulator’s parameters were calibrated on a grid",
    "confirmation": "Models were calibrated on a grid, and compared by their Bayes factors",
}


def methods_paragraph(lead: Chapter, chapters: Sequence[Chapter], version: str) -> str:
    """How the leading answer was reached, and then the others."""
    said = [f"The results were computed with climweigh {version}."]
    if isinstance(lead.main, ConstraintOutcome):
        said += _on_constraint(lead, lead.main)
    for chapter in lead, *chapters:
        if how := HOW.get(chapter.result.settings.kind):
            said.append(f"{how}{_references(chapter.main.citations)}.")
    told = {one.estimate.method for one in lead.answers} | {Equal.name}
    others = {one.main.headlines[0].method for one in chapters if one.validation} - told
    if others:
        said.append(f"Further analyses used {listed(map(_cited, sorted(others)))}.")
    said.append("Estimates are medians with 5–95% ranges.")
    by_caveat: dict[str, list[str]] = {}
    for chapter in (one for one in chapters if one.caveat):
        by_caveat.setdefault(chapter.caveat, []).append(f"“{chapter.title}”")
    for caveat, titles in by_caveat.items():
        whose = "every analysis" if len(titles) == len(chapters) > 1 else listed(titles)
        said.append(f"A caveat on the inputs of {whose}: {caveat}.")
    return " ".join(dict.fromkeys(said))


def _on_constraint(chapter: Chapter, outcome: ConstraintOutcome) -> list[str]:
    method, inputs = outcome.headlines[0].method, outcome.inputs
    models = f"{counted(inputs.n_models, 'model')} in "
    models += counted(inputs.n_families, "family", "families")
    if method == Equal.name:
        return [f"For “{chapter.title}”, {models} were given one vote each."]
    said = [
        f"For “{chapter.title}”, {models} were constrained by {observations(outcome)}, using "
        f"{_cited(method)}."
    ]
    if skill := outcome.validation.skill.get(method):
        said.append(
            f"Skill was measured by withholding each {skill.leave_out} in turn, fitting the method "
            "to the other models, and comparing the continuous ranked probability score of its "
            "predictions with that of equal weights."
        )
    return said


def _cited(method: str) -> str:
    name = method_name(method)
    article = "the " * name.endswith(("method", "filter", "subset"))
    return article + name + _references(METHODS[method].cites if method in METHODS else ())


def _references(citations: Iterable[str]) -> str:
    found = dict.fromkeys(match[0] for one in citations if (match := AUTHORS.search(one)))
    return f" ({'; '.join(found)})" if found else ""


def bibtex(citations: Iterable[str], version: str) -> str:
    """An entry for climweigh, one for each known paper, and one for every other source."""
    own = {"author": "{The climweigh developers}", "title": "{climweigh}", "version": version}
    found = {"climweigh": ("climweigh", own)}
    for citation in (one for one in citations if "climweigh itself" not in one):
        for part in re.split(r"; |(?<=\d), (?=from |as )", citation):
            match = AUTHORS.search(part)
            key, fields = _authors(match) if match else ("source", {})
            for name, pattern in IDENTIFIERS.items():
                fields |= {name: one[1]} if (one := re.search(pattern, part)) else {}
            if match and (work := WORKS.get(match[0])):
                found.setdefault(match[0], (key, _of_paper(work, fields)))
            elif fields or citation.startswith(part):  # else it only thanks the data's makers
                what = re.split(r": |, doi:", part)[0] if citation.startswith(part) else part
                fields |= {"title": f"{{{_escaped(what)}}}", "note": _escaped(citation)}
                found.setdefault(fields.get("doi", part), (key, fields))
    entries, used = [], Counter[str]()
    for key, fields in found.values():
        used[key] += 1
        entries.append(_entry(key + f"-{used[key]}" * (used[key] > 1), fields))
    return "\n\n".join(entries)


def _authors(match: re.Match[str]) -> tuple[str, dict[str, str]]:
    """The key of an entry, and its authors and year."""
    names = re.split(", | and ", match[1].replace(" et al.", ", others"))
    plain = re.sub("[^a-z]", "", unicodedata.normalize("NFKD", names[0].lower()))
    names = [f"{{{one}}}" if " " in one else one for one in names]  # a group, not a person
    return plain + match[2], {"author": " and ".join(names), "year": match[2]}


def _of_paper(work: Work, cited: dict[str, str]) -> dict[str, str]:
    own = {"title": f"{{{work.title}}}", "journal": work.journal, "volume": work.volume}
    own |= {"doi": work.doi, "note": work.recalled and f"{capital(work.recalled)} {UNCHECKED}"}
    return cited | {name: value for name, value in own.items() if value}


def _escaped(text: str) -> str:
    return re.sub(r"([&%$#_])", r"\\\1", re.sub(r"[\\{}^~]", " ", text))


def _entry(key: str, fields: dict[str, str]) -> str:
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
    return f"@{'article' if 'journal' in fields else 'misc'}{{{key},\n{lines}}}"
