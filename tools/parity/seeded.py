"""det's random numbers in numpy, so that weights, images and samples come from seeds on both sides."""

import numpy as np


def mix(x):
    """MurmurHash3's 32-bit finaliser."""
    x = np.array(x, dtype=np.uint32, ndmin=1)
    x = (x ^ x >> 16) * np.uint32(0x85EBCA6B)
    x = (x ^ x >> 13) * np.uint32(0xC2B2AE35)
    return x ^ x >> 16


def words(key, count):
    return mix(mix(np.arange(count, dtype=np.uint32)) ^ key)


def random(count, *keys):
    """The first numbers of `new Random(...keys)`."""
    key = np.zeros(1, np.uint32)
    for byte in "".join(f"{part}\0" for part in keys).encode():
        key = mix(key + np.uint32(byte + 1))
    return words(key, count) / 2**32


def uniform(seed, count, stream):
    """One row of the `uniform` kernel."""
    return (words(mix(np.uint32(seed) ^ mix(stream + 1)), count) >> 8) / 2**24


def weight(seed, name, shape, mean, deviation):
    values = mean + (random(int(np.prod(shape)), seed, name) - 0.5) * (12**0.5 * deviation)
    return values.astype(np.float32).reshape(shape)


def image(seed, width, height):
    """Noisy squares of 16 pixels, as bytes [height, width, 3]."""
    squares = random(height * width * 3, seed, "squares").reshape(height, width, 3)
    noise = random(height * width * 3, seed, "noise").reshape(height, width, 3)
    return (192 * squares[np.arange(height) >> 4][:, np.arange(width) >> 4] + 64 * noise).astype(np.uint8)


def sketch(values, length):
    """A count sketch: the distance between two tensors' sketches estimates the distance between the tensors."""
    slots = (random(values.size, "sketch") * 2 * length).astype(np.int64)
    sums = np.bincount(slots, values.ravel(), 2 * length)
    return (sums[:length] - sums[length:]).astype(np.float32)
