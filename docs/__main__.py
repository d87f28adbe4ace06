"""Write the reference page, the manual's pictures and the gallery's thumbnails from the real program: python -m docs"""

from docs import pictures, reference, thumbnails

reference.PAGE.write_text(reference.page(), encoding="utf-8")
pictures.take()
thumbnails.take()
