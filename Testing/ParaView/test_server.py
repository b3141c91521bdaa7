"""A client against `mpirun pvserver`."""

import socket
import subprocess

import nibabel
import numpy as np
import support
from paraview import servermanager, simple
from reference import diffuse
from support import values_of

RANKS = 3


class Server(support.Case):
    def start_server(self):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        command = ["mpiexec", "-n", str(RANKS), "pvserver", "--dr", f"--server-port={port}"]
        server = self.enterContext(
            subprocess.Popen(command, env=support.ENVIRONMENT, stdout=subprocess.PIPE, text=True)
        )
        self.addCleanup(server.terminate)
        self.assertTrue(any("Accepting" in line for line in server.stdout))
        simple.Connect("127.0.0.1", port)
        self.addCleanup(simple.Disconnect)
        simple.LoadPlugin(support.PLUGIN, remote=True, ns=vars(simple))

    def test_the_ranks_pieces_are_the_serial_result(self):
        scan = values_of(support.output_of(simple.OpenDataFile(support.SCAN)), "T1").copy()
        file = self.scratch() / "scan.nii.gz"
        nibabel.save(nibabel.Nifti1Image(scan.T, np.diag([*support.SCAN_SPACING, 1])), file)
        self.start_server()
        reader = simple.OpenDataFile(str(file))
        smooth = support.diffusion(reader, Iterations=30, BoundaryZ="Periodic")
        smooth.UpdatePipeline()
        self.assertIn("Steps: 30", smooth.Report)
        result = np.full(scan.shape, np.nan)
        for rank in range(RANKS):
            piece = servermanager.Fetch(smooth, rank)
            self.assertLess(piece.GetNumberOfPoints(), scan.size * 0.6)
            result[support.window(piece, (0, 127, 0, 127, 0, 61))] = values_of(piece, "scan")
        ends = ("Insulated", "Insulated", "Periodic")
        self.assert_near(result, diffuse(scan, (2, 2, 3), iterations=30, boundary=ends))

        smooth.Diffusivity = -1
        with support.messages():
            smooth.UpdatePipeline()
        self.assertIn("Diffusivity is -1", smooth.Report)
        self.assertEqual(smooth.GetDataInformation().GetNumberOfPoints(), 0)

        file.write_bytes(b"no scan")
        with support.messages():
            broken = simple.OpenDataFile(str(file))
            broken.UpdatePipeline()
        self.assertEqual(broken.GetDataInformation().GetNumberOfPoints(), 0)


support.main()
