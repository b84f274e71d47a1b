"""Which group each class belongs to."""

import re
from pathlib import Path

import pandas as pd

from cohortwise.errors import InputError
from cohortwise.io.context import Reading
from cohortwise.io.delimited import read_texts
from cohortwise.io.files import existing, open_text
from cohortwise.wording import some

# Table 1 of "Deep Learning and Random Forest-Based Augmentation of sRNA Expression Profiles", as it
# stands (liver is with blood), and the short names of a few of its tissues.
_TISSUE_GROUPS = {
    "blood_group": "blood, blood plasma, blood serum, peripheral blood, umbilical cord blood, "
    "serum, buffy coat, immortal human b cell, liver, lymphoblastoid cell, plasma, whole blood",
    "brain_group": "brain, cingulate gyrus, motor cortex, prefrontal cortex, neocortex",
    "epithelium_group": "skin, dermis, epidermis, breast, oral mucosa, larynx",
    "gland_group": "prostate gland, testis, kidney, bladder, uterine endometrium, tonsil, "
    "lymph node, prostate, testes, endometrium",
    "intestine_group": "intestine, colon, ileal mucosa, small intestine",
}
BUILT_IN = {name: group for group, names in _TISSUE_GROUPS.items() for name in names.split(", ")}


class Hierarchy:
    """The user's groups, or the built-in ones. One hierarchy serves every label that it names."""

    def __init__(self, source: Path | dict[str, str] | None) -> None:
        self.is_built_in, self.was_used, reading = source is None, False, Reading()
        self._pairs = list(BUILT_IN.items()) if source is None else []
        if isinstance(source, dict):
            self._pairs = list(source.items())
        elif source is not None and str(source).lower() != "none":
            self._pairs = _read_pairs(existing(source), reading)
        self.inputs = reading.inputs

    def groups(self, label: str, classes: list[str]) -> tuple[list[str] | None, list[str]]:
        """Each class's group, and notes. A class that has none is a group by itself."""
        keys = [_key(name) for name in classes]
        turned = [] if self.is_built_in else [(right, left) for left, right in self._pairs]
        pairs = max(self._pairs, turned, key=lambda way: len({_key(a) for a, _ in way} & {*keys}))
        found: dict[str, str] = {}
        spellings: dict[str, str] = {}
        for name, written in pairs:
            group = spellings.setdefault(_key(written), written)
            if _key(name) in keys and found.setdefault(_key(name), group) != group:
                raise InputError(
                    f'The hierarchy puts "{name}" in both "{found[_key(name)]}" and "{group}".'
                )
        groups = [found.get(key, name) for key, name in zip(keys, classes, strict=True)]
        self.was_used |= bool(found)
        # A single group would always be right, and one for each class says nothing more.
        if not found or len(set(groups)) < 2 or (self.is_built_in and len({*groups}) == len(keys)):
            return None, []
        note = (
            f'"{label}" is grouped by {"the built-in" if self.is_built_in else "your"} hierarchy.'
        )
        if alone := [name for key, name in zip(keys, classes, strict=True) if key not in found]:
            note += f" It does not name {some(alone, 8)}; each is a group by itself."
        return groups, [note]

    def check_applies(self, classes: list[str]) -> None:
        """Refuse a user's hierarchy that names none of these classes."""
        self.groups("", classes)
        if self._pairs and not (self.is_built_in or self.was_used):
            raise InputError(
                f"The hierarchy names none of the classes, which are {some(classes, 8)}. "
                f"It has {some(name for name, _ in self._pairs)}."
            )


def _key(name: str) -> str:
    return re.sub(r"[\s_]+", " ", name).strip(" .").casefold()


def _read_pairs(path: Path, reading: Reading) -> list[tuple[str, str]]:
    reading.record(path)
    with open_text(path) as text:
        table: pd.DataFrame = read_texts(text, reading)
    table = table.loc[:, [bool(name or column.any()) for name, column in table.fillna("").items()]]
    if table.shape[1] != 2:
        raise InputError(f"{path.name} needs two columns: each class, and its group.")
    # A heading is one more pair, which names no class; so a file may have one or not.
    rows = [tuple(table.columns), *table.fillna("").itertuples(index=False)]
    return [(left.strip(), right.strip()) for left, right in rows if left.strip() and right.strip()]
