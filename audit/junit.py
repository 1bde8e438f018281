"""An audit as JUnit XML: a suite for each file, and a case for each function."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from shadowfill.auditors.findings import AuditResult, FileAudit, FunctionAudit

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_text(result: AuditResult) -> str:
    root = Element("testsuites", name=f"shadowfill audit {result.subject}", time=f"{result.seconds:.2f}")
    root.extend(map(_suite, result.files))
    for element in (root, *root):
        for name, tag in _COUNTED.items():
            element.set(name, str(len([*element.iter(tag)])))
    indent(root)
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        + _NOT_IN_XML.sub("\ufffd", tostring(root, "unicode"))
        + "\n"
    )


def _suite(file: FileAudit) -> Element:
    suite = Element("testsuite", name=file.path)
    if file.error:
        case = SubElement(suite, "testcase", classname=file.path, name="(the file)")
        SubElement(case, "skipped" if file.is_error_known else "error", message=str(file.error))
    suite.extend(_case(file.path, function) for function in file.functions)
    return suite


def _case(path: str, function: FunctionAudit) -> Element:
    """A new fault is a failure, a new doubt an error, and a function that was not judged is skipped."""
    case = Element("testcase", classname=path, name=function.title or "(the file)", file=path)
    new = [
        each for each in function.findings if not each.is_known and each.verdict == function.verdict != "ok"
    ]
    if new:
        tag = "failure" if function.verdict == "wrong" else "error"
        outcome = SubElement(case, tag, type=new[0].cause, message=new[0].message)
        outcome.text = "\n".join(f"{path}:{each.line}: {each.cause}: {each.message}" for each in new)
    elif not function.is_judged:
        reasons = function.skipped or (each.message for each in function.findings)
        SubElement(case, "skipped", message="; ".join(reasons))
    account = (("proved", function.proved), ("ran", function.ran), ("skipped", function.skipped))
    lines = [f"{topic}: {text}" for topic, texts in account for text in texts]
    others = (each for each in function.findings if each not in new)
    lines += (f"{'known' if each.is_known else each.kind}: {each.cause}: {each.message}" for each in others)
    SubElement(case, "system-out").text = "\n".join(lines)
    return case
