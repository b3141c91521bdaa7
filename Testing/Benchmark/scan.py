"""Writes the head scan as an array, for a Python that has no VTK: scan.py FILE.npy"""

import sys

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLImageDataReader

reader = vtkXMLImageDataReader()
reader.SetFileName("Data/t1_head.vti")
reader.Update()
scan = reader.GetOutput()
values = vtk_to_numpy(scan.GetPointData().GetScalars())
np.save(sys.argv[1], values.reshape(scan.GetDimensions()[::-1]))
