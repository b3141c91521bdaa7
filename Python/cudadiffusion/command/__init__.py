"""Diffuses or denoises an image file, a stack of slices, or a time series.

The output's ending chooses its format. --transient gives OUTPUT_0, OUTPUT_1 and so on. So does a
time series, unless it came in one file and the output's format holds its times.
"""
