"""The animation player: plain JavaScript that draws, on a canvas, a payload computed in Python."""
