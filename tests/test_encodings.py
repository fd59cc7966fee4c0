"""No text is read or written in the locale's encoding."""

import ast

from tidesort.library import resources

NO_TEXT_FILE = ("gzip.open", "os.open", "Image.open", "replace")


def depends_on_the_locale(call):
    name = getattr(call.func, "attr", getattr(call.func, "id", ""))
    keywords = {keyword.arg for keyword in call.keywords}
    literals = [argument.value for argument in call.args if isinstance(argument, ast.Constant)]
    if "encoding" in keywords or "utf-8" in literals or ast.unparse(call.func) in NO_TEXT_FILE:
        return False
    if name == "open":
        return not any("b" in mode for mode in literals)
    return name in ("read_text", "write_text") or "text" in keywords


def test_every_text_file_and_pipe_states_its_encoding():
    files = [
        f for d in ("tidesort", "tools", "reframe") for f in (resources.ROOT / d).rglob("*.py")
    ]
    calls = [
        (file, node)
        for file in files
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Call)
    ]
    assert calls
    assert [f"{file}:{call.lineno}" for file, call in calls if depends_on_the_locale(call)] == []
