"""Noise as instruments make it, on a clean image from 0 to 1."""

import io
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import PIL.Image
import scipy.ndimage as ndi
from skimage.transform import iradon, radon

Array = np.ndarray
Matcher = Callable[[Array, "float | Array"], Array]  # an image, and its noise's sigma or spectrum


class Case(NamedTuple):
    noisy: Array
    clean: Array
    told: Callable[[Matcher], Array]  # what one who knows the noise would do with block matching
    region: Array | slice = slice(None)  # where the error counts


def spectrum(draw: Callable[[], Array]) -> Array:
    return ndi.gaussian_filter(
        np.mean([abs(np.fft.fftn(draw())) ** 2 for _ in range(3)], 0), 2, mode="wrap"
    )


def stabilised(match: Matcher, u: Array, gain: float, floor: float) -> Array:
    """For a variance of gain * u + floor."""
    root = match(2 / gain * np.sqrt(np.maximum(gain * u + 3 / 8 * gain**2 + floor, 0)), 1.0)
    return gain * (root**2 / 4 - 1 / 8) - floor / gain


def in_air(g: Array) -> tuple[Array, Array]:
    inside = (((np.indices(g.shape).T + 0.5) / g.shape * 2 - 1).T ** 2).sum(0) < 0.8
    return (0.2 + 0.8 * g) * ndi.gaussian_filter(inside * 1.0, 0.7), ndi.binary_erosion(
        inside, iterations=2
    )


def white(g: Array, rng: np.random.Generator) -> Case:
    u = g + rng.normal(0, 0.06, g.shape)
    return Case(u, g, lambda match: match(u, 0.06))


def camera(g: Array, rng: np.random.Generator) -> Case:
    u = np.rint(2 * rng.poisson(60 * g**2 + 0.5) + rng.normal(100, 2, g.shape))
    return Case(u, 120 * g**2 + 101, lambda match: stabilised(match, u, 2, 4 - 200))


def few_photons(g: Array, rng: np.random.Generator) -> Case:
    u = rng.poisson(8 * g**2 + 0.3) * 1.0
    return Case(u, 8 * g**2 + 0.3, lambda match: stabilised(match, u, 1, 0))


def hot_pixels(g: Array, rng: np.random.Generator) -> Case:
    case, hot = camera(g, rng), rng.random(g.shape) < 1e-3
    return case._replace(noisy=case.noisy + hot * rng.uniform(300, 1000, g.shape))


def magnitude_in_air(g: Array, rng: np.random.Generator) -> Case:
    g, inside = in_air(g)
    u = np.hypot(g + rng.normal(0, 0.05, g.shape), rng.normal(0, 0.05, g.shape))
    return Case(u, g, lambda match: np.sqrt(np.maximum(match(u, 0.05) ** 2 - 0.05**2, 0)), inside)


def masked_and_resampled(g: Array, rng: np.random.Generator) -> Case:
    g, inside = in_air(g)
    u, g = (ndi.shift(a * (g > 0.1), 0.1) for a in (g + rng.normal(0, 0.05, g.shape), g))
    return Case(u, g, lambda match: match(u, (u - g)[inside].std()), inside)


def stronger_in_the_middle(g: Array, rng: np.random.Generator) -> Case:
    sigma = 0.03 * (
        1 + 2 * np.exp(-(((np.indices(g.shape).T / g.shape - 0.5).T / 0.3) ** 2).sum(0))
    )
    u = g + sigma * rng.normal(size=g.shape)
    return Case(u, g, lambda match: sigma * match(u / sigma, 1.0))


def enlarged(g: Array, rng: np.random.Generator) -> Case:
    small = g[tuple(slice(n // 2) for n in g.shape)]
    g = ndi.zoom(small, 2)
    draw = lambda: ndi.zoom(rng.normal(0, 0.06, small.shape), 2)  # noqa: E731
    u = g + draw()
    return Case(u, g, lambda match: match(u, spectrum(draw)))


def back_projected(window: str) -> Callable[[Array, np.random.Generator], Case]:
    def make(g: Array, rng: np.random.Generator) -> Case:
        side = g.shape[-1]
        angles = np.linspace(0, 180, side, endpoint=False)
        rays = radon(np.zeros((side, side)), angles, circle=False).shape

        def draw() -> Array:
            planes = [
                iradon(rng.normal(size=rays), angles, side, window, circle=False)
                for _ in range(g.size // side**2)
            ]
            return np.reshape(planes, g.shape) * 0.08 / np.std(planes)

        u = g + draw()
        return Case(u, g, lambda match: match(u, spectrum(draw)))

    return make


def jpeg(g: Array, rng: np.random.Generator) -> Case:
    def coded(plane: Array) -> Array:
        PIL.Image.fromarray(np.clip(plane, 0, 255).astype("u1")).save(
            file := io.BytesIO(), "JPEG", quality=80
        )
        return np.asarray(PIL.Image.open(file), float)

    g = 25 + 200 * g
    u = np.reshape(
        [coded(p) for p in (g + rng.normal(0.5, 10, g.shape)).reshape(-1, *g.shape[-2:])], g.shape
    )
    return Case(u, g, lambda match: match(u, (u - g).std()))


KINDS = {
    kind.__name__: kind
    for kind in (
        white,
        camera,
        few_photons,
        hot_pixels,
        magnitude_in_air,
        masked_and_resampled,
        stronger_in_the_middle,
        enlarged,
        jpeg,
    )
}
KINDS |= {"ct_ramp": back_projected("ramp"), "ct_hann": back_projected("hann")}


def simulated(images: dict[str, Array], seed: int) -> Iterator[tuple[str, Case]]:
    """The last two axes of each image are of one even length."""
    for name, image in images.items():
        for kind, make in KINDS.items():
            yield (
                f"{name}, {kind}",
                make((image - image.min()) / np.ptp(image), np.random.default_rng(seed)),
            )
