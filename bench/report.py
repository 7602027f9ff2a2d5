"""Select benchmark sections and print their results as Markdown tables."""

from collections.abc import Iterable, Mapping, Sequence

type Row = Sequence[object]


def _format_cell(value: object) -> str:
    return f"{value:.3f}".replace("0.", ".", abs(value) < 1) if isinstance(value, float) else str(value)


def print_table(title: str, header: Sequence[str], rows: Iterable[Row]) -> None:
    """Print each of `rows` as soon as it is available. Floats get three decimals and no leading zero."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(_format_cell, row))} |", flush=True)


def select_sections[Section](sections: Mapping[str, Section], names: Sequence[str]) -> dict[str, Section]:
    """Return the `sections` in `names`, or all if `names` is empty. Exit if a name is unknown."""
    if unknown := [name for name in names if name not in sections]:
        raise SystemExit(f"unknown section {', '.join(unknown)}; the sections are: {', '.join(sections)}")
    return {name: section for name, section in sections.items() if name in names or not names}
