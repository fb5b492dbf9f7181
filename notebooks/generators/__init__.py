"""Small re-implementations of GraphRNN, GRAN and EDP-GNN, not the authors' models.

They are subjects for the notebooks to study, and no part of mmdlab's interface.
"""
