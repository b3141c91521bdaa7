"""What a Python user would run instead. A peer whose package is missing is left out."""

from functools import partial

import numpy as np
from timing import has, median_seconds

STEPS, RATE, CONTRAST = 100, 0.125, 0.3
WIDTHS = (1, 2, 4, 5, 10, 20, 50)


def volume(size):
    return np.random.default_rng(1).random((size,) * 3, dtype=np.float32)


def print_gpu_row(name, upload, run, download, wait):
    values = volume(512)
    resident = upload(values)
    on_device = median_seconds(lambda: (run(resident), wait()))
    whole = median_seconds(lambda: download(run(upload(values))))
    print(f"| {name} | {values.size * STEPS / on_device / 1e9:.0f} | {whole * 1e3:.0f} |")


def torch_rows():
    import torch

    def neighbours(u):
        p, m = (
            torch.nn.functional.pad(u[None, None], (1,) * 6, mode="replicate")[0, 0],
            slice(1, -1),
        )
        return p[:-2, m, m], p[2:, m, m], p[m, :-2, m], p[m, 2:, m], p[m, m, :-2], p[m, m, 2:]

    def linear(u):
        return u + RATE * (sum(neighbours(u)) - 6 * u)

    def perona_malik(u):
        return u + RATE * sum((v - u) / (1 + ((v - u) / CONTRAST) ** 2) for v in neighbours(u))

    def repeat(step):
        def run(u):
            for _ in range(STEPS):
                u = step(u)
            return u

        return run

    for name, step in (("linear", linear), ("Perona-Malik", perona_malik)):
        print_gpu_row(
            f"torch.compile, {name}, 512^3",
            lambda values: torch.from_numpy(values).cuda(),
            repeat(torch.compile(step)),
            lambda u: u.cpu().numpy(),
            torch.cuda.synchronize,
        )


def itk_rows():
    import SimpleITK

    image, steps = SimpleITK.GetImageFromArray(volume(256)), 2
    for name in ("Gradient", "Curvature"):
        peer = getattr(SimpleITK, name + "AnisotropicDiffusion")
        seconds = median_seconds(lambda peer=peer: peer(image, 0.0625, 1, 1, steps), 1, 1)
        print(f"| SimpleITK {name}, 256^3, on the CPU | {256**3 * steps / seconds / 1e9:.4f} | |")


def cupy_blurs():
    """As a careful user writes it: with pinned buffers, plans and an output that are all reused,
    copies on every core, and the faster of a convolution and a cosine transform."""
    import cupy
    import torch
    from cupyx.scipy import fft, ndimage

    def transform(u, width):
        spectrum = fft.dctn(u)
        for axis, n in enumerate(u.shape):
            decay = cupy.exp(-(width**2) * (1 - cupy.cos(cupy.pi * cupy.arange(n) / n)))
            spectrum *= decay.astype("f4").reshape([-1 if a == axis else 1 for a in range(3)])
        return fft.idctn(spectrum)

    def on_device(blur, width):
        return median_seconds(lambda: (blur(resident, width), torch.cuda.synchronize()))

    def host_to_host(blur, width):
        up.copy_(given)
        down.copy_(torch.from_dlpack(blur(cupy.from_dlpack(up.cuda()), width)))
        result.copy_(down)

    given = torch.from_numpy(volume(512))
    up, down, result = given.pin_memory(), given.pin_memory(), given.clone()
    resident = cupy.asarray(given.numpy())
    print("| CuPy, 512^3, ms | Convolution | Transform | Host to host |\n|---|---|---|---|")
    for width in WIDTHS:
        times = {blur: on_device(blur, width) for blur in (ndimage.gaussian_filter, transform)}
        whole = median_seconds(partial(host_to_host, min(times, key=times.get), width))
        print(f"| Width {width} |", *(f"{t * 1e3:.1f} |" for t in (*times.values(), whole)))


def cpu_blurs():
    import SimpleITK
    from scipy.ndimage import gaussian_filter

    values = volume(256)
    peers = (
        partial(gaussian_filter, values),
        partial(SimpleITK.SmoothingRecursiveGaussian, SimpleITK.GetImageFromArray(values)),
    )
    print("| 256^3, ms | SciPy | SimpleITK, recursive |\n|---|---|---|")
    for width in WIDTHS[:-1]:
        times = (median_seconds(partial(peer, width)) for peer in peers)
        print(f"| Width {width} |", *(f"{t * 1e3:.0f} |" for t in times))


def step_table():
    print("| Peer | Gvoxel-steps/s | Host to host, ms |\n|---|---|---|")
    for package, rows in (("torch", torch_rows), ("SimpleITK", itk_rows)):
        if has(package):
            rows()


for table, packages in (
    (cupy_blurs, ("cupy", "torch")),
    (cpu_blurs, ("scipy", "SimpleITK")),
    (step_table, ()),
):
    if has(*packages):
        table()
        print()
