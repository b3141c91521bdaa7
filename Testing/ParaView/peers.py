"""The settings that reproduce other tools, as docs/models.md gives them.

Run as a script, with SimpleITK, MedPy and VTK installed, this stores those tools' results on the
head scan.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

STORED = Path(__file__).with_name("peers.npz")
WHOLE, SLICE = np.s_[:, :, :], np.s_[30:31, :, :]


class Case(NamedTuple):
    crop: tuple
    spacing: tuple
    properties: dict
    tolerance: float


def itk_case(model, crop):
    properties = {"Model": model, "Iterations": 8, "TimeStep": 0.0625, "Conductance": 2}
    return Case(crop, (2, 2, 3), properties, 1e-9)


def medpy_case(function, contrast):
    properties = {"Model": "Perona-Malik", "Iterations": 8, "TimeStep": 0.1, "UseImageSpacing": 0}
    properties |= {"EdgeFunction": function, "Contrast": contrast}
    return Case(WHOLE, (2, 2, 3), properties, 1e-5)  # MedPy computes in float


KAPPA = 20
CASES = {
    "ITK gradient": itk_case("ITK Gradient", WHOLE),
    "ITK gradient in 2D": itk_case("ITK Gradient", SLICE),
    "ITK curvature": itk_case("ITK Curvature", WHOLE),
    "ITK curvature in 2D": itk_case("ITK Curvature", SLICE),
    "MedPy 1": medpy_case("Exponential", KAPPA),
    "MedPy 2": medpy_case("Rational", KAPPA),
    "MedPy 3": medpy_case("Tukey", KAPPA * 2**0.5),
    "MedPy 2 with voxelspacing": medpy_case("Rational", KAPPA),
}
CASES["MedPy 3"].properties["Diffusivity"] = 0.5
CASES["MedPy 2 with voxelspacing"].properties["AxisWeights"] = [1 / 2, 1 / 2, 1 / 3]


def sample(result):
    """A few thousand values from all over the image, to keep the stored file small."""
    return result.ravel()[:: 211 if result.shape[0] > 1 else 7].astype(np.float64)


def main():
    import SimpleITK as sitk
    from medpy.filter.smoothing import anisotropic_diffusion
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkIOXML import vtkXMLImageDataReader

    reader = vtkXMLImageDataReader()
    reader.SetFileName(str(Path(__file__).parents[2] / "Data/t1_head.vti"))
    reader.Update()
    scan = vtk_to_numpy(reader.GetOutput().GetPointData().GetScalars()).reshape(62, 128, 128)
    results = {}
    for name, case in CASES.items():
        values = scan[case.crop].astype(np.float64)
        if name.startswith("ITK"):
            image = sitk.GetImageFromArray(values.squeeze())
            image.SetSpacing(case.spacing[: image.GetDimension()])
            gradient = "gradient" in name
            peer = (
                sitk.GradientAnisotropicDiffusion
                if gradient
                else sitk.CurvatureAnisotropicDiffusion
            )
            result = sitk.GetArrayFromImage(peer(image, 0.0625, 2, 1, 8)).reshape(values.shape)
        else:
            spacing = case.spacing[::-1] if "voxelspacing" in name else None
            result = anisotropic_diffusion(values, 8, KAPPA, 0.1, spacing, int(name.split()[1]))
        results[name] = sample(result)
    np.savez_compressed(STORED, **results)


if __name__ == "__main__":
    main()
