# A part of a picture, as shares of its width and height. All zero: none is known.

float64 left
float64 top
float64 right
float64 bottom
