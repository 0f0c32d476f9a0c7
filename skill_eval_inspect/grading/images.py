"""Recognises image files, and prepares them to be shown to a model."""

import base64
import re
from io import BytesIO
from typing import NamedTuple

from skill_eval_inspect.log import log

IMAGE_BYTES = 20 << 20
"""The largest that is sent. The call to the model shrinks it to what the provider takes."""

_FRAME = 320
_TYPES = {rb"\x89PNG\r\n": "png", rb"\xff\xd8\xff": "jpeg", rb"GIF8[79]a": "gif", rb"RIFF....WEBP": "webp"}


def image_type(content: bytes) -> str | None:
    """The format, such as "png", that the content's first bytes announce."""
    return next((kind for start, kind in _TYPES.items() if re.match(start, content, re.DOTALL)), None)


def image_url(content: bytes) -> str | None:
    """A data URL, if the content is an image that can be sent."""
    kind = image_type(content) if len(content) <= IMAGE_BYTES else None
    return kind and f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


class ImageFacts(NamedTuple):
    description: str
    frames: bytes | None
    """For an animation, a PNG with some of its frames side by side, since a model is shown only the first."""


def examine_image(content: bytes) -> ImageFacts | None:
    """None if the content does not open as an image."""
    from PIL import Image

    try:
        with Image.open(BytesIO(content)) as image:
            description = f"{image.format} image, {image.width} x {image.height} px, {len(content):,} bytes"
            if (count := getattr(image, "n_frames", 1)) == 1:
                image.verify()
                return ImageFacts(description, None)
            sheet, chosen = Image.new("RGB", (4 * _FRAME, 3 * _FRAME), "grey"), min(count, 12)
            for place in range(chosen):
                image.seek(place * count // chosen)
                (frame := image.convert("RGBA")).thumbnail((_FRAME - 8, _FRAME - 8))
                sheet.paste(frame, (place % 4 * _FRAME, place // 4 * _FRAME), frame)
            sheet.save(frames := BytesIO(), "PNG")
            description += f", animated: {count} frames of about {image.info.get('duration', 0):g} ms each"
            return ImageFacts(description, frames.getvalue())
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
        log.info("an image could not be opened", reason=str(error))
        return None
