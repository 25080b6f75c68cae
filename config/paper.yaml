# The papers' own sizes, for a GPU.
preset: paper

scenes:
  train: 167712 # with the validation towers, the paper's 180,000 simulations
  validation: 12288
  test: 30000
  tall: 3000
