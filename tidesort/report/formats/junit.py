"""Test cases as JUnit XML."""

from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tidesort.report.blocks import Case, one_line


def junit(name: str, cases: Sequence[Case]) -> str:
    counts = Counter(case.status for case in cases)
    totals = {"tests": len(cases), "failures": counts["failure"], "errors": counts["error"]}
    root = Element("testsuites", {key: str(count) for key, count in totals.items()})
    suite = SubElement(
        root, "testsuite", root.attrib, name=one_line(name), skipped=str(counts["skipped"])
    )
    for case in cases:
        element = SubElement(
            suite, "testcase", classname=case.classname or name, name=one_line(case.name)
        )
        if case.seconds is not None:
            element.set("time", f"{case.seconds:.6f}")
        if case.status != "passed":
            problem = SubElement(element, case.status, message=one_line(case.message))
            problem.text = case.detail and "\n".join(map(one_line, case.detail.split("\n")))
        elif case.message:
            SubElement(element, "system-out").text = one_line(case.message)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, "unicode")}\n'
