# The full grid of Shirzad et al. (2022): ten seeds, 101 levels, the paper's epochs, and every variant on every
# dataset. Proteins and ego are halved, so that no encoder is scored on its own training graphs.
# PyTorch Geometric fetches the three public datasets. Run the same command again to resume.
datasets: [lobster, grid, community, proteins, ego, zinc]
variant_datasets: [lobster, grid, community, proteins, ego, zinc]
seeds: 10
train_graphs: 1000
scored_graphs: 1000
epochs: 100
levels: 101
dtype: float32
classical: [degree, clustering, orbit, spectral]
checkpoint: out/09_cells
