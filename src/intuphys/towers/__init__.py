"""Block towers (Lerer, Gross and Fergus 2016)."""
