"""Diffuses or denoises an image file, a stack of slices, or a time series.

The output's ending chooses its format. A time series gives OUTPUT_0, OUTPUT_1 and so on, unless it
came in one file and goes to the same format. So does --transient.
"""
