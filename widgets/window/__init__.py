"""The window without its features: cards, bars, file dialogs, and the drawing of each frame."""
