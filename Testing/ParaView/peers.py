"""The settings that reproduce other tools, as docs/models.md gives them.

Run as a script, this stores those tools' results on the head scan. That takes Python 3.9, with
SimpleITK, MedPy, VTK, itk 5.2.1.post1, itk-anisotropicdiffusionlbr 1.2.1 and NumPy before 1.24.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

STORED = Path(__file__).with_name("peers.npz")
WHOLE, SLICE, BOX = np.s_[:, :, :], np.s_[30:31, :, :], np.s_[20:38, 40:64, 30:58]
SMALL_BOX = np.s_[26:34, 40:50, 30:42]
SPACING = (2, 2, 3)
KAPPA = 20


class Case(NamedTuple):
    peer: Callable
    crop: tuple
    properties: dict
    tolerance: float
    is_colour: bool = False

    def input(self, scan):
        grey = scan[self.crop]
        return np.stack([grey, grey[:, ::-1], grey[..., ::-1] // 2], -1) if self.is_colour else grey


def itk_case(kind, crop):
    def peer(values):
        import SimpleITK as sitk

        image = sitk.GetImageFromArray(values.squeeze())
        image.SetSpacing(SPACING[: image.GetDimension()])
        smooth = getattr(sitk, kind + "AnisotropicDiffusion")
        return sitk.GetArrayFromImage(smooth(image, 0.0625, 2, 1, 8))

    properties = {"Model": "ITK " + kind, "Iterations": 8, "TimeStep": 0.0625, "Conductance": 2}
    return Case(peer, crop, properties, 1e-9)


def itk_colour_case(crop):
    def peer(values):
        import itk

        values = values.squeeze().astype(np.float32)
        image = itk.image_from_array(values, ttype=itk.Image[itk.Vector[itk.F, 3], values.ndim - 1])
        image.SetSpacing(SPACING[: values.ndim - 1])
        return itk.array_from_image(
            itk.vector_gradient_anisotropic_diffusion_image_filter(
                image, time_step=0.0625, conductance_parameter=2, number_of_iterations=8
            )
        )

    return Case(peer, crop, itk_case("Gradient", crop).properties | {"ShareEdges": 1}, 1e-5, True)


def run_lbr(values, **settings):
    """Its result, and the last tensors that it used."""
    import itk

    image = itk.image_from_array(values.squeeze())
    image.SetSpacing(SPACING[: image.GetImageDimension()])
    peer = itk.CoherenceEnhancingDiffusionImageFilter.New(image, **settings)
    peer.Update()
    return [itk.array_from_image(i) for i in (peer.GetOutput(), peer.GetLastTensorImage())]


def lbr_case(enhancement, crop):
    """The module blurs the structure along x alone, so that blur is left out. Its Gaussian is a
    recursive one, which sets the tolerance."""
    scales = {"NoiseScale": 1, "FeatureScale": 0.01}
    properties = {
        "Model": "Coherence Enhancing" if enhancement < 2 else "Edge Enhancing",
        "Conservative": enhancement % 2,
    }
    return Case(
        lambda values: run_lbr(values, Enhancement=enhancement, DiffusionTime=2, **scales)[0],
        crop,
        properties | scales,
        5e-3,
    )


def vtk_case(crop, neighbors=(1, 1, 1), by_gradient=0):
    def peer(values):
        import vtk
        from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy

        image = vtk.vtkImageData()
        image.SetDimensions(values.shape[2::-1])
        image.SetSpacing(SPACING)
        image.GetPointData().SetScalars(numpy_to_vtk(values.reshape(-1, 3)))
        smooth = getattr(vtk, f"vtkImageAnisotropicDiffusion{2 + (len(values) > 1)}D")()
        smooth.SetInputData(image)
        smooth.SetDiffusionThreshold(7.31)
        smooth.SetDiffusionFactor(0.8)
        smooth.SetFaces(neighbors[0])
        smooth.SetEdges(neighbors[1])
        smooth.SetCorners(neighbors[2])
        smooth.SetGradientMagnitudeThreshold(by_gradient)
        smooth.Update()
        return vtk_to_numpy(smooth.GetOutput().GetPointData().GetScalars())

    properties = {"Model": "VTK Threshold", "Iterations": 4, "Threshold": 7.31, "Diffusivity": 0.8}
    properties |= {"Neighbors": list(neighbors), "GradientThreshold": by_gradient}
    return Case(peer, crop, properties, 1e-12, True)


def run_medpy(option, spacing, values):
    from medpy.filter.smoothing import anisotropic_diffusion

    return anisotropic_diffusion(values, 8, KAPPA, 0.1, spacing, option)


def medpy_case(option, spacing=None, **properties):
    properties |= {"Model": "Perona-Malik", "Iterations": 8, "TimeStep": 0.1, "UseImageSpacing": 0}
    properties["EdgeFunction"] = ("Exponential", "Rational", "Tukey")[option - 1]
    # MedPy computes in float.
    return Case(partial(run_medpy, option, spacing), WHOLE, {"Contrast": KAPPA} | properties, 1e-5)


CASES = {
    "ITK gradient": itk_case("Gradient", WHOLE),
    "ITK gradient in 2D": itk_case("Gradient", SLICE),
    "ITK gradient in colour": itk_colour_case(BOX),
    "ITK gradient in colour in 2D": itk_colour_case(SLICE),
    "ITK curvature": itk_case("Curvature", WHOLE),
    "ITK curvature in 2D": itk_case("Curvature", SLICE),
    "LBR CED": lbr_case(0, BOX),
    "LBR cCED in 2D": lbr_case(1, SLICE),
    "LBR EED in 2D": lbr_case(2, SLICE),
    "LBR cEED": lbr_case(3, BOX),
    "VTK": vtk_case(BOX),
    "VTK in 2D": vtk_case(SLICE),
    "VTK without edges": vtk_case(BOX, (1, 0, 1)),
    "VTK by gradient": vtk_case(BOX, by_gradient=1),
    "VTK by gradient without corners in 2D": vtk_case(SLICE, (1, 1, 0), 1),
    "MedPy 1": medpy_case(1),
    "MedPy 2": medpy_case(2),
    "MedPy 3": medpy_case(3, Contrast=KAPPA * 2**0.5, Diffusivity=0.5),
    "MedPy 2 with voxelspacing": medpy_case(2, SPACING[::-1], AxisWeights=[1 / 2, 1 / 2, 1 / 3]),
}
TENSOR_TIME = 4


def sample(result):
    """A thousand values or more from all over the image, to keep the stored file small."""
    return result.ravel()[:: 211 if result.size > 1e5 else 13].astype(np.float64)


def main():
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkIOXML import vtkXMLImageDataReader

    reader = vtkXMLImageDataReader()
    reader.SetFileName(str(Path(__file__).parents[2] / "Data/t1_head.vti"))
    reader.Update()
    scan = vtk_to_numpy(reader.GetOutput().GetPointData().GetScalars()).reshape(62, 128, 128)
    scan = scan.astype(np.float64)
    results = {name: sample(case.peer(case.input(scan))) for name, case in CASES.items()}

    # The module takes no tensors, but with no update its last ones served all along.
    settings = {"Enhancement": 3, "Adimensionize": False, "Lambda": 5, "DiffusionTime": TENSOR_TIME}
    result, upper = run_lbr(scan[SMALL_BOX], MaxTimeStepsBetweenTensorUpdates=1000, **settings)
    results |= {"LBR along tensors": result, "LBR's tensors": upper[..., [0, 3, 5, 1, 4, 2]]}
    np.savez_compressed(STORED, **results)


if __name__ == "__main__":
    main()
