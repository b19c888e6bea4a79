"""Writes the API reference from the public headers, as a Markdown page for each, and fails on a function that is
undocumented.
"""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

HEADERS = sorted(path for path in (Path(__file__).parents[1] / "include/volley").glob("*.h") if path.stem != "volley")
FUNCTION = re.compile(
    r"^VOLLEY_(?:API|INLINE) (?P<result>[^;{(]*?)(?P<name>\w+)\((?P<parameters>[^)]*)\)", re.MULTILINE
)


def split_comment(block: str) -> tuple[str, str]:
    """The comment that starts a block, and the code after it."""
    comment = re.match(r"(?:///?(?: .*)?\n)*", block + "\n")
    assert comment
    return re.sub(r"^///? ?", "", comment[0], flags=re.MULTILINE).strip(), block[comment.end() :]


def as_markdown(comment: str) -> str:
    """Keeps the names of headers from being read as HTML, and lets a list follow a sentence."""
    return re.sub(r"(?m)^([^-\s].*)\n- ", r"\1\n\n- ", re.sub(r"<volley/(\w+)\.h>", r"[`\1.h`](\1.md)", comment))


def describe_function(comment: str, function: re.Match[str], faults: list[str]) -> Iterator[str]:
    """Its section. What its comment lacks goes to `faults`."""
    purpose, *tags = (" ".join(part.split()) for part in re.split(r"^@", comment, flags=re.MULTILINE))
    names = re.findall(r"(\w+)\s*(?:,|$)", function["parameters"].replace("void", "", function["parameters"] == "void"))
    wanted = [f"param {name} " for name in names] + ["return "] * (function["result"] != "void ") + ["threads "]
    if not purpose or len(tags) != len(wanted) or not all(map(str.startswith, tags, wanted)):
        faults.append(f"{function['name']} needs a purpose, and then @{', @'.join(map(str.strip, wanted))}")
        return
    declaration = f"{function['result']}{function['name']}({' '.join(function['parameters'].split())});"
    yield f"### {function['name']}\n\n```c\n{declaration}\n```"
    yield as_markdown(purpose)
    labels = [f"`{name}`" for name in names] + ["**Returns**"] * (function["result"] != "void ") + ["**Threads**"]
    yield "\n".join(
        f"- {label}: {tag.removeprefix(start)}" for label, tag, start in zip(labels, tags, wanted, strict=True)
    )


def describe_header(header: Path, faults: list[str]) -> Iterator[str]:
    """Its page: what it is for, and then each declaration in order."""
    text = header.read_text()
    yield f"# {header.name}\n\n{as_markdown(split_comment(text)[0])}"
    body = text.split("\nVOLLEY_BEGIN_DECLARATIONS\n")[1].split("\nVOLLEY_END_DECLARATIONS\n")[0]
    for block in re.split(r"\n\n(?=\S)", body.strip()):
        comment, code = split_comment(block)
        functions = list(FUNCTION.finditer(code))
        for place, function in enumerate(functions):
            yield from describe_function("" if place else comment, function, faults)
        if not functions:
            name = re.search(r"^typedef (?:struct |enum )?.*?(volley_\w+)", code)
            yield f"### {name[1]}\n\n{as_markdown(comment)}\n\n```c\n{code}\n```" if name else f"```c\n{block}\n```"


def main() -> None:
    """Does what the arguments say."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="where the pages go; without it they are only checked")
    parser.add_argument("--names", action="store_true", help="list the functions")
    options = parser.parse_args()
    faults: list[str] = []
    for header in HEADERS:
        page = "\n\n".join(describe_header(header, faults)) + "\n"
        if options.folder:
            options.folder.mkdir(parents=True, exist_ok=True)
            (options.folder / f"{header.stem}.md").write_text(page)
        for function in FUNCTION.finditer(header.read_text()) if options.names else ():
            print(function["name"])
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
