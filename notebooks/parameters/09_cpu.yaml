# The run behind reports/09_learned_or_random_full.html: all six datasets, cut to fit one core.
# docs/learned.md says where the four data files come from. With "" for proteins, ego or zinc, PyTorch
# Geometric fetches that dataset.
datasets: [lobster, grid, community, proteins, ego, zinc]
variant_datasets: [lobster, grid, ego]
seeds: 6
train_graphs: 192
scored_graphs: 300
epochs: 40
levels: 21
dtype: float32
classical: [degree, clustering, orbit]
proteins: data/reference/proteins.s6
ego: data/reference/ego.s6
zinc: data/reference/zinc_smiles.txt
samples: data/samples/graphvae_mm_lobster.npy
samples_of: lobster
checkpoint: out/09_cells
