"""Write the manual's generated parts from the real program: python -m docs"""

from docs import pictures, reference

reference.PAGE.write_text(reference.page(), encoding="utf-8")
pictures.take()
