"""Makes the images in a request fit the providers' limits on size, format and number."""

import base64
import io
import math
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from anyio import to_thread
from inspect_ai.model import ChatMessage, Content, ContentImage, ContentText

from skill_eval_inspect.log import log

if TYPE_CHECKING:
    from PIL.Image import Image

_LONGEST_SIDE = 2000
"""Anthropic's limit once a request has more than 20 images. Models see little more detail than this anyway."""
_MOST_BYTES = 3_600_000
_MOST_BYTES_IN_A_REQUEST = 14_400_000
_MOST_IMAGES = 100
_MOST_IMAGES_ON_BEDROCK = 20
_MOST_TILES = 8
_ACCEPTED_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")


def images_in(messages: Sequence[ChatMessage]) -> list[ContentImage]:
    blocks = (block for message in messages if not isinstance(message.content, str) for block in message.content)
    return [block for block in blocks if isinstance(block, ContentImage)]


def most_images(model: str) -> int:
    """How many images one request to this model can hold."""
    return _MOST_IMAGES_ON_BEDROCK if "bedrock/" in model else _MOST_IMAGES


async def fit_images(messages: list[ChatMessage], model: str) -> list[ChatMessage]:
    """Cuts long images into tiles and shrinks large ones. Past the limit on their number, the oldest become notes."""
    if not images_in(messages):
        return messages
    return await to_thread.run_sync(_fit_all, messages, most_images(model))


def _fit_all(messages: list[ChatMessage], limit: int) -> list[ChatMessage]:
    count = len(images_in(messages))
    to_drop = max(count - limit, 0)
    # Shares are halved, not divided exactly, so that one more image seldom changes the others and spoils the cache.
    shares = min(2 ** math.ceil(math.log2(count)), limit)
    tiles, size = min(limit // shares, _MOST_TILES), _MOST_BYTES_IN_A_REQUEST // shares

    def fitted(block: Content) -> Sequence[Content]:
        nonlocal to_drop
        if not isinstance(block, ContentImage):
            return [block]
        if to_drop:
            to_drop -= 1
            return [ContentText(text=f"[An image is not shown here: a request can hold only {limit}.]")]
        return _fit(block.image, tiles, size)

    return [
        message.model_copy(update={"content": [part for block in message.content for part in fitted(block)]})
        if not isinstance(message.content, str) and images_in([message])
        else message
        for message in messages
    ]


@lru_cache(maxsize=64)
def _fit(uri: str, most_tiles: int, most_bytes: int) -> Sequence[Content]:
    from PIL import Image, ImageOps

    try:
        data = base64.b64decode(uri.partition(",")[2])
        image = Image.open(io.BytesIO(data))
        image.load()
        plain = image.format in _ACCEPTED_FORMATS and not getattr(image, "is_animated", False)
        if plain and max(image.size) <= _LONGEST_SIDE and len(data) <= min(most_bytes, _MOST_BYTES):
            return [_block(data, str(image.format))]
        tiles = _tiles(_on_white(ImageOps.exif_transpose(image)), most_tiles)
    except Exception as error:  # Pillow's decoders raise many kinds of error on a damaged file.
        log.warning("image_unreadable", error=repr(error))
        return [ContentText(text="[An image is not shown here: it is damaged, or too large to open.]")]
    blocks = [_encoded(tile, min(most_bytes // len(tiles), _MOST_BYTES)) for tile in tiles]
    if len(blocks) == 1:
        return blocks
    order = "top to bottom" if image.height > image.width else "left to right"
    return [ContentText(text=f"[One long image, cut into {len(blocks)} parts, from {order}:]"), *blocks]


def _on_white(image: "Image") -> "Image":
    from PIL import Image

    if not image.has_transparency_data:
        return image.convert("RGB")
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")


def _tiles(image: "Image", most: int) -> list["Image"]:
    """Shrinking a full-page screenshot to fit would make its text unreadable, so it is cut along its length."""
    short, long = sorted(image.size)
    count = min(math.ceil(long / max(_LONGEST_SIDE, short)), most) if long > 2 * short else 1
    edges = [(long * n // count, long * (n + 1) // count) for n in range(count)]
    tall = image.height > image.width
    tiles = [image.crop((0, start, short, end) if tall else (start, 0, end, short)) for start, end in edges]
    for tile in tiles:
        tile.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    return tiles


def _encoded(image: "Image", most_bytes: int) -> Content:
    """As PNG if that is small enough, else as JPEG, shrunk as far as needed."""
    format = "PNG"
    while True:
        image.save(file := io.BytesIO(), format, quality=85)
        if file.tell() <= most_bytes:
            return _block(file.getvalue(), format)
        if format == "JPEG":
            image = image.resize((max(image.width * 3 // 4, 1), max(image.height * 3 // 4, 1)))
        format = "JPEG"


def _block(data: bytes, format: str) -> Content:
    return ContentImage(image=f"data:image/{format.lower()};base64,{base64.b64encode(data).decode()}")
