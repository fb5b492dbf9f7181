"""Choosing kernels by how well they follow damage to real graphs (O'Bray et al., 2022)."""
