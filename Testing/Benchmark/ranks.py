"""One row of the weak-scaling table: 256^3 float a rank, 100 steps. Run it under mpirun pvbatch."""

import statistics
import time

from paraview import servermanager, simple

SIZE, STEPS = 256, 100

ranks = servermanager.ActiveConnection.GetNumberOfDataPartitions()
source = simple.Wavelet(WholeExtent=[1, SIZE, 1, SIZE, 1, SIZE * ranks])
source.UpdatePipeline()
smooth = simple.CudaDiffusion(Input=source, Iterations=STEPS, TimeStep=0.125, Backend="CPU")
times = []
for run in range(6):
    smooth.Diffusivity = 0.9 + run / 100
    start = time.perf_counter()
    smooth.UpdatePipeline()
    times.append(time.perf_counter() - start)
rate = ranks * SIZE**3 * STEPS / statistics.median(times[1:]) / 1e9
print(f"| {ranks} | {rate:.2f} | {smooth.Report.splitlines()[0]} |")
