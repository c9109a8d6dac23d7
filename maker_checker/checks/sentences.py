"""Read one claim, such as "add(2, 3) should return 5". Text is parsed here, and never run.

Python's parser says where an expression can end. The patterns only say what may stand around
one, and whatever does not fit them is skipped: misreading is worse than skipping.
"""

import builtins
import re
from ast import (
    Assert,
    Attribute,
    BoolOp,
    Call,
    Compare,
    Eq,
    Expr,
    IfExp,
    Name,
    Subscript,
    Tuple,
    unparse,
)
from contextlib import suppress
from itertools import islice
from typing import Any

from ..basics.parsing import parse_python

# An example is JSON. Its keys, of which only the first two are always there:
#   call     what to run
#   form     the name of a group in LINK, "pair" or "transcript": how loosely the result is meant
#   want     the expression that it must give, or else
#   raises   the name of the error that it must raise
#   written  the result as the text has it
#   precision  "rough" if a number is said to be so, and "exact" if it cannot be a rounded one
#   end      where the example ends in the text
#   is_wish  whether it says what should happen, and so cannot be a complaint of what does
#   setup    the statements between the example before it and this one
#   fresh    whether it starts without the variables of those before it
Example = dict[str, Any]

LONGEST = 4000  # characters in one call or one result
MOST_TRIES = 60  # places at which it might end
TYPOGRAPHY = str.maketrans("“”‘’−，（）", "\"\"''-,()")
EMPTY = {"list": "[]", "string": "''", "dict": "{}"}

# A call ends at a bracket, or at an attribute, unless the chain goes on.
CALL_END = re.compile(r"(?:[)\]）]|\w(?=[ `]*(?:==|[-=]>|#|should )))(?![(\[]|\.?[A-Za-z_])")
# What joins a call to its result. The group that matches is the example's form.
LINK = re.compile(
    r"""[ \t`*]{0,40} (?:\n[ \t`*]{0,40})? (?:;?[ ]*(?:\#|//|,|\()[ ]?)?
    (?:(?:it|the[ ](?:result|output|answer))[ ])?
    (?P<modal>(?:should|must|will|would|(?:(?:needs?|has|ought|is[ ]\w+ed)[ ])?to)\s)?
    (?(modal)|(?!.{0,80}(?:instead[ ]of|rather[ ]than)))  # either result might be the wish
    (?:(?:now|still|also|always|instead|currently)[ ])?
    (?: (?P<gives>-{1,3}>|={1,3}>|[→⇒↦➔➜➝➞➡⟶⟹]\ufe0f?|Out\[\d+\]
            |(?:gives?(?:[ ]back|[ ]me)?|yields?|produces?|outputs?|results?(?:[ ]in)?
                |expected(?:[ ]output)?)\b)
      | (?P<returns>===?|(?:return(?(modal)|s)|(?:be|is)[ ]equal[ ]to|equals?|evaluates?[ ]to|be)\b)
      | (?P<raises>(?:raise|throw)(?(modal)|s)\b)
      | (?P<shows>prints?\b)
      | (?P<beside>is\b(?![ ]not)|=|(?=≈|~=)|:(?![ ]*\n)|\|(?=[^|\n]*\|?[ ]*$)
            |(?:\#|//)(?=[ ]*(?:[\[({"']|\S+[ ]*$))) )""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
# The few words that may lead up to a result, or to the name of an error.
RESULT = re.compile(
    r""":?[ \t`*]*(?:\n[ \t`*]*)?
    (?P<about>(?:about|approx(?:imately|\.)?|roughly|≈|~=?)[ ]?|(?=[-\d.]+(?:\.\.\.|…)))?
    (?:exactly[ ]|the[ ](?:string|list|tuple|number|integer|value)[ ])?`?
    (?: (?:an|the)[ ]empty[ ](?=(?P<empty>list|string|dict))
      | (?:an?[ ]`?)?(?:\w+\.)*(?=(?P<error>\w*(?:Error|Exception))\b)
      | an?[ ]`?(?=[A-Z]|error|exception) )?""",
    re.VERBOSE,
)
# What may follow a result. Anything else could be more of it: "3 * x", "1 or 2", "5 items".
RESULT_END = re.compile(
    r"""\S(?<!\d[-/]\d\d[-/]\d\d)(?<![-/]\d\d[-/]\d{4})  # a date would be read as arithmetic
    (?![`*,( ]*(?:or|if|when(?![ ]it[ ]should)|unless|otherwise|depending)\b)
    (?=[`*]*(?: [ \t]*(?:\n|\Z|\#|//[ ]*[A-Za-z]{2}|\|[ ]*(?:\n|\Z)|[。；、—…✓✔✅]|，(?![ ]*\d)|<-)
      | (?:[.)"”]|(?<!\d)!)[.,;)"`*]*(?:\s|\Z)
      | (?:[,;]|[ ]and)[ ](?!(?:and[ ])?`?(?:[-\d"'\[({]|True|False|None))
      | [ ]+(?:\(|[-–]+[ ][a-z]+[ ]|\w+\()
      | [ ]+(?:because|since|as|but|when|not|instead|rather|so|too|for[ ]example)\b
      | (?<=Error)(?::|`?[ ](?:with|exception)\b) ))""",
    re.VERBOSE,
)
# "f(2) gives -1, but it should give 3" says two things of one call, and the second is meant.
AND_YET = re.compile(
    r"(?::[^\n.]{0,80})?[\s`*,;.(#]{0,20}(?:(?:but|and|when|wrong,) )?(?:(?:it|I) )?"
    r"(?=(?:should|must|expected)[a-z :`]{0,30}?(?:[-\d\"'\[({]|true|false|none|error|empty))",
    re.IGNORECASE,
)


def statement(source: str) -> Any:
    """The tree of the source if it is Python, even with a word processor's quotes."""
    for spelling in (source, source.translate(TYPOGRAPHY)):
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            tree = parse_python(spelling.strip())
            if unparse(tree):  # it may be too deep to be spelled again
                return tree if tree.body[1:] else tree.body[0]
    return None


def shortest(text: str, start: int, ends: re.Pattern[str]) -> tuple[Any, int]:
    """The first piece from `start` to one of the `ends` that is Python, and where it ends."""
    for end in islice(ends.finditer(text, start, start + LONGEST), MOST_TRIES):
        if found := statement(text[start : end.end()]):
            return found, end.end()
    return None, start


def result_at(text: str, start: int, call: str, form: Any) -> Example:
    """The example whose result stands at `start`, or {}."""
    lead: Any = RESULT.match(text, start)  # every part of it is optional
    found, end = shortest(text, lead.end(), RESULT_END)
    written = text[lead.end() : end]
    example = {"call": call, "form": form, "end": end, "written": written}
    if lead["about"] is not None:
        example["precision"] = "rough"
    if not isinstance(found, Expr) or isinstance(found.value, (BoolOp, Compare, IfExp)):
        return {}
    if isinstance(found.value, Tuple) and written[0] != "(":  # as in "1,000"
        return {}
    if lead["error"] or form == "raises":
        example["raises"] = "Exception" if written.islower() else written.split("(")[0]
    else:
        example["want"] = EMPTY.get(lead["empty"], unparse(found))
    more = AND_YET.match(text, end)
    return (more and linked_at(text, more.end(), call)) or example


def linked_at(text: str, start: int, call: str, form: str = "") -> Example:
    """What the words from `start` on say of the call that ends there."""
    link = LINK.match(text, start)
    if not link:
        return {}
    example = result_at(text, link.end(), call, form or link.lastgroup)
    return example and {"is_wish": str(link["modal"]).strip() in ("should", "must")} | example


def claim_at(text: str, start: int) -> Example:
    """The example in the call or the assert that begins at `start`, or {}."""
    found, end = shortest(
        text, start, RESULT_END if text.startswith("assert ", start) else CALL_END
    )
    asserted = {"form": "returns", "end": end, "is_wish": True, "precision": "exact"}
    match found:
        case Assert(Compare(Call() as a, [Eq()], [b])) | Expr(
            Call(Attribute(attr="assertEqual" | "assert_equals"), [a, b, *_])
        ):
            return asserted | {"call": unparse(a), "want": unparse(b)}
        case Assert(test):
            return asserted | {"call": f"bool({unparse(test)})", "want": "True"}
        case Expr(Call(Name("print"), [shown], [])):
            return linked_at(text, end, unparse(shown), "shows")
        # "total(list) returns 0" describes a function, and does not call it.
        case Expr(Call(args=[Name(word)])) if hasattr(builtins, word) or word == "date":
            pass
        # Python would read "use rates.py. gross(1)" as one call, so a full stop must end it.
        case Expr(Call() | Subscript() | Attribute()) if ". " not in text[start:end].split("(")[0]:
            return linked_at(text, end, unparse(found))
    return {}
