"""An MkDocs hook that lists every public name on the API page, so that none is forgotten."""

import lmnet


def on_page_markdown(markdown, **_):
    names = sorted(lmnet.__all__, key=lambda name: (name[0].isupper(), name))
    return markdown.replace("<!-- public names -->", "\n\n".join(f"::: lmnet.{name}" for name in names))
