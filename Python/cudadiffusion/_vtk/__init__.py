"""The front for VTK: the Python twin of Filters/, for where that is not compiled."""
