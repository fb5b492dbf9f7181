# The paper's two ablations, metric by metric, on its smallest dataset. Six seeds are the fewest that can decide.
datasets: [lobster]
variant_datasets: [lobster]
seeds: 6
train_graphs: 100
scored_graphs: 100
epochs: 40
levels: 11
dtype: float32
classical: []
