"""Write the reference page and every picture from the real program: python -m docs"""

from docs import pictures, reference, thumbnails

reference.PAGE.write_text(reference.page(), encoding="utf-8")
pictures.take()
thumbnails.take()
