"""Write the tables that `text.c` reads, from the Unicode database of this Python."""

import sys
import unicodedata
from collections.abc import Iterable
from pathlib import Path

END = 0x40000  # no later code point is a letter, a space or a mark that combines
PAGE = 128
HANGUL = range(0xAC00, 0xD7A4)  # composed by arithmetic


def array(declaration: str, items: Iterable[object]) -> str:
    """Write one constant."""
    return f"static const {declaration}[] = {{\n" + ",\n".join(map(str, items)) + "};\n"


def tables() -> str:
    """Give each code point a `character`, through pages of which equal ones are shared."""
    expansions: list[int] = []
    compositions: list[tuple[int, int, int]] = []
    characters = {(0, 0, -1, 0, 0, 0, 0): 0}

    def expand(char: str, text: str) -> tuple[int, int]:
        if text == char or ord(char) in HANGUL:
            return 0, 0
        expansions.extend(map(ord, text))
        return len(text), len(expansions) - len(text)

    def describe(char: str) -> int:
        if (category := unicodedata.category(char)) == "Cn":
            return 0
        parts = unicodedata.decomposition(char).split()
        if len(parts) == 2 and parts[0][0] != "<" and unicodedata.normalize("NFC", char) == char:
            compositions.append((int(parts[0], 16), int(parts[1], 16), ord(char)))
        is_letter = (char.isalnum() or char == "_") and not char.isdecimal()
        flags = char.isspace() + 2 * is_letter + 4 * char.isdigit()
        flags += 8 * char.islower() + 16 * char.isupper() + 32 * (category == "Lt")
        character = (
            flags,
            unicodedata.combining(char),
            unicodedata.decimal(char, -1),
            *expand(char, unicodedata.normalize("NFKD", char)),
            *expand(char, char.casefold()),
        )
        return characters.setdefault(character, len(characters))

    pages: dict[tuple[int, ...], int] = {}
    page_of = [
        pages.setdefault(tuple(map(describe, map(chr, range(start, start + PAGE)))), len(pages))
        for start in range(0, END, PAGE)
    ]

    def braced(rows: Iterable[tuple[int, ...]]) -> list[str]:
        return ["{" + ",".join(map(str, row)) + "}" for row in rows]

    return (
        f"enum {{ TABLES_END = {END}, PAGE = {PAGE} }};\n"
        + array("uint16_t page_of", page_of)
        + array("uint16_t pages", (index for page in pages for index in page))
        + array("character characters", braced(characters))
        + array("uint32_t expansions", expansions)
        + array("composition compositions", braced(sorted(compositions)))
    )


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(tables())
