"""What a study asks beyond the comparison: biomarkers, covariates, chance and sample size."""
