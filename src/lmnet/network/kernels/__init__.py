"""Compiled evaluation of networks, and the decorators that all kernels share."""
