"""Independent random streams from one seed."""

from hashlib import blake2b


def derive(seed: int, *labels: int | str) -> int:
    """A 64-bit seed for the stream that the labels name."""
    name = "/".join(map(str, (seed, *labels)))
    return int.from_bytes(blake2b(name.encode(), digest_size=8).digest())
