# The run behind reports/09_learned_or_random_full.html: all six datasets, cut to fit one core.
# docs/learned.md says where the four data files come from. With "" for proteins, ego or zinc, PyTorch
# Geometric fetches that dataset.
datasets: [lobster, grid, community, proteins, ego, zinc]
variant_datasets: [lobster, grid, ego]
seeds: 5
train_graphs: 256
scored_graphs: 500
epochs: 50
levels: 21
dtype: float32
classical: [degree, clustering, orbit, spectral]
proteins: data/proteins.s6
ego: data/ego.s6
zinc: data/zinc_smiles.txt
samples: data/graphvae_mm_lobster.npy
samples_of: lobster
checkpoint: out/09_cells
