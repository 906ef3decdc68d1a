"""What each account of a social accounting matrix stands for."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Literal, get_args

from econevents.economy.local.sectors import Sector
from econevents.engine.errors import InputError, unknown

Meaning = Literal[
    Sector,
    "hospitality",
    "food",
    "goods",
    "durables",
    "product",
    "labour",
    "capital",
    "households",
    "government",
    "saving",
    "outside",
]
"""An activity is a sector, or `hospitality` for hotels, restaurants, cafés and bars together.
A commodity is one of the three that `RETAILERS` sell, or else a `product`."""

RETAILERS = {"food": "grocery", "goods": "shop", "durables": "dealer"}

# IFPRI's codes for its Nexus matrices. An activity's begins with `a`, and its commodity's with `c`.
_NEXUS = {
    ("farm", "food"): "maiz rice ocer puls oils root vege sugr toba frui coff ocrp catt poul oliv "
    "fish",
    ("farm", "goods"): "cott fore",
    ("workshop", "food"): "food beve",
    ("workshop", "goods"): "mine text wood chem nmet metl oman",
    ("workshop", "durables"): "mach",
    ("builder", "product"): "cons",
    ("wholesaler", "product"): "trad",
    ("transport", "product"): "tran",
    ("hospitality", "product"): "hotl",
    ("office", "product"): "elec watr comm fsrv bsrv",
    ("housing", "product"): "real",
    ("public", "product"): "padm educ heal",
    ("service", "product"): "osrv",
}
_KNOWN = {meaning: meaning for meaning in get_args(Meaning)} | {
    letter + code: meaning
    for meanings, codes in _NEXUS.items()
    for letter, meaning in zip("ac", meanings, strict=True)
    for code in codes.split()
}
_PATTERNS = {
    "product": "trc",
    "labour": r"(flab|labou?r)\b.*",
    "capital": r"(flnd|fliv|fcap|ent|land)\b.*",
    "households": r"(hhd|households)\b.*",
    "government": "gov|.?tax",
    "saving": "s-i|dstk",
    "outside": "row|visitors|donors",
}


def meanings_of(codes: Sequence[str], given: Mapping[str, str]) -> list[str]:
    """The user's meaning for each code, or else the known one."""
    own = {code.casefold(): meaning for code, meaning in given.items()}
    for code in given:
        if code.casefold() not in [each.casefold() for each in codes]:
            raise InputError(f"account_codes: {unknown('account', code, codes)}")
    found = {code: own.get(code.casefold()) or _known(code.casefold()) for code in codes}
    if missing := [code for code, meaning in found.items() if not meaning]:
        blank = json.dumps(dict.fromkeys(missing, "MEANING"), ensure_ascii=False)
        raise InputError(
            f"{len(missing)} of its accounts have codes that are not known. Say what each is: "
            f"--set {shlex.quote(f'account_codes={blank}')}\n"
            f"A meaning is one of: {', '.join(get_args(Meaning))}."
        )
    return list(found.values())


def _known(code: str) -> str:
    fitting = (meaning for meaning, pattern in _PATTERNS.items() if re.fullmatch(pattern, code))
    return _KNOWN.get(code) or next(fitting, "")
