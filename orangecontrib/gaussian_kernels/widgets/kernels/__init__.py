"""The parts of the Gaussian Kernels widget."""
