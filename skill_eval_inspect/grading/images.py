"""Tells the image files that a model can be shown."""

import base64
import re

IMAGE_BYTES = 20 << 20
"""The largest that is sent. The call to the model shrinks it to what the provider takes."""

_TYPES = {rb"\x89PNG\r\n": "png", rb"\xff\xd8\xff": "jpeg", rb"GIF8[79]a": "gif", rb"RIFF....WEBP": "webp"}


def image_type(content: bytes) -> str | None:
    """The format, such as "png", that the content's first bytes announce."""
    return next((kind for start, kind in _TYPES.items() if re.match(start, content, re.DOTALL)), None)


def image_url(content: bytes) -> str | None:
    """A data URL, if the content is an image that can be sent."""
    kind = image_type(content) if len(content) <= IMAGE_BYTES else None
    return kind and f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
