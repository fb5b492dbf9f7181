"""A figure as a notebook stores it."""

import base64
import io

from PIL import Image


def with_palette(image: Image.Image) -> str:
    """The image as PNG, in base 64. An opaque figure in 256 colours looks the same at a third of the size."""
    if image.convert("RGBA").getchannel("A").getextrema() == (255, 255):
        image = image.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    image.save(packed := io.BytesIO(), "png")
    return base64.b64encode(packed.getvalue()).decode()
