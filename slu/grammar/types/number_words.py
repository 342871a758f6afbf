"""The ways to write and say one number, in any language that unicode-rbnf knows."""

import functools
import os
import re
from decimal import Decimal

from unicode_rbnf import RbnfEngine
from unicode_rbnf.engine import RbnfError

from slu.text.languages import base_code, language

_OTHER_CODES = {"zh_tw": "zh_Hant", "zh_hk": "zh_Hant", "zh_mo": "zh_Hant", "nb": "no"}


@functools.cache
def speller(code: str) -> "Speller":
    return Speller(code)


class Speller:
    """Gives forms by *style*, such as "digits" or a rule set, so that like forms can be compared.

    A style whose name starts with "digits" has digits in it. An unknown language has no others.
    """

    def __init__(self, code: str) -> None:
        self.extra = language(code).numbers
        known = {name.lower(): name for name in RbnfEngine.get_supported_languages()}
        known |= _OTHER_CODES
        name = known.get(code.replace("-", "_").lower()) or known.get(base_code(code))
        self._engine = RbnfEngine.for_language(name) if name else RbnfEngine("")
        public = [name for name, rules in self._engine.rulesets.items() if not rules.is_private]
        spelled = [
            name
            for name in public
            if name.startswith("spellout") and not re.search("year|days", name)
        ]
        self._ordinal = [name for name in spelled if "ordinal" in name]
        self._cardinal = self._distinct(
            [name for name in spelled if re.search("cardinal|numbering", name)]
        )
        # Some rule sets give one wrong form for every fraction.
        tenth, fifth = (self._spell(Decimal(x), self._cardinal) for x in ("7.1", "7.2"))
        self._decimal = [name for name in tenth if tenth[name] != fifth.get(name)]
        seven, negative = self._spell(7, self._cardinal), self._spell(-7, self._cardinal)
        signs = [negative[n].removesuffix(seven[n]) for n in negative if n in seven]
        self._minus = [*dict.fromkeys(sign for sign in signs[:1] if sign not in negative.values())]
        self._minus += [f"{word} " for word in self.extra.minus]
        points = [
            os.path.commonprefix([tenth[n], fifth[n]]).removeprefix(seven.get(n, ""))
            for n in self._decimal[:1]
        ]
        self._points = [point[: point.rfind(" ") + 1] or point for point in points if point]

    def _spell(self, number: int | Decimal, rule_sets: list[str]) -> dict[str, str]:
        try:
            forms = self._engine.format_number(number, ruleset_names=rule_sets).text_by_ruleset
        except (RbnfError, ValueError):
            return {}
        return {name: text.replace(", ", " ") for name, text in forms.items() if text.strip()}

    def _distinct(self, names: list[str]) -> list[str]:
        """The cardinal rule sets, less those that only repeat another."""
        names = [name for name in names if "ordinal" not in name]
        probes = [*range(25), 31, 42, 100, 101, 200, 222, 1001, 2200, 21000, 200200, 1000000]
        spellings = [self._spell(number, names) for number in probes]
        by_forms = {tuple(forms.get(name) for forms in spellings): name for name in names}
        return list(by_forms.values())

    def cardinal(self, number: Decimal, words: bool = True) -> dict[str, str]:
        if number < 0:
            forms = self.cardinal(-number, words)
            signed = {
                f"{style} {sign}": sign + text
                for style, text in forms.items()
                for sign in self._minus * words
            }
            return {s: f"-{text}" for s, text in forms.items() if s.startswith("digits")} | signed
        whole, _, fraction = format(number.normalize(), "f").partition(".")
        ending = self.extra.point + fraction if fraction else ""
        forms = {"digits": whole + ending}
        if len(whole) > 3:
            forms["digits grouped"] = f"{int(whole):,}".replace(",", self.extra.thousands) + ending
        if not words:
            return forms
        if fraction:
            forms |= self._spell(number.normalize(), self._decimal)
            forms |= {f"digits{point}": whole + point + fraction for point in self._points}
        else:
            forms |= self._spell(int(whole), self._cardinal)
        if not fraction and 1000 < number < 10000 and number % 100 == 0:
            forms |= self._spell(int(whole), ["spellout-numbering-year"])
        if fraction == "5" and whole == "0":
            forms |= {half: half for half in self.extra.half}
        elif fraction == "5":
            for style, text in self.cardinal(Decimal(whole)).items():
                forms |= {f"{style} {half}": f"{text} {half}" for half in self.extra.and_a_half}
        for style, text in list(forms.items()):
            for usual, other in self.extra.beginnings.items():
                if text.startswith(usual):
                    forms[f"{style} {other}"] = other + text.removeprefix(usual)
        return forms

    def ordinal(self, number: Decimal, words: bool = True) -> dict[str, str]:
        digits = str(int(number))
        ending = next(
            end for pattern, end in self.extra.ordinal_endings if re.search(pattern, digits)
        )
        return {"digits": digits + ending} | self._spell(int(number), self._ordinal * words)
