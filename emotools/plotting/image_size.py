"""The size of an image."""

from emotools.errors import UsageError, quote_value

MAX_INCHES = 60


def parse_image_size(size: str) -> tuple[float, float]:
    """Return the width and height in inches for "8,4" or "8x4". Raises UsageError."""
    try:
        width, height = map(float, size.lower().replace("x", ",").split(","))
    except ValueError:
        width = height = 0
    if not (0 < width <= MAX_INCHES and 0 < height <= MAX_INCHES):
        raise UsageError(
            f"`size` takes a width and a height of at most {MAX_INCHES} inches, such as 8,4; not {quote_value(size)}"
        )
    return width, height
