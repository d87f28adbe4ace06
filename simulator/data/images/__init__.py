"""Rows that are pictures.

listing       the files in a folder or a ZIP archive
idx           MNIST's format, and which labels go with which pictures
decoding      one picture file as pixels of the working size
folder        the classes, and any training and test parts, that subfolders stand for
source        all of these in turn: `read_pictures`
new_pictures  pictures to predict for, prepared as a run's own were
"""
