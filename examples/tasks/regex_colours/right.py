import re


def find_colours(css):
    return re.findall(r"#(?:[0-9a-f]{3}){1,2}(?![a-z0-9])", css.lower())
