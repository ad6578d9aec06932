update("posterior", 1, ref, ref_se^2 + 1 / kappa, y, s)
