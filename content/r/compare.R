# The hierarchical approach has no closed form, and is left out.
report("none", 1, y, s^2)
update("pooled", 1, ref, ref_se^2, y, s)
update("commensurate", 1, ref, ref_se^2 + 1 / kappa, y, s)
centre <- if (is.null(weak_mean)) ref else weak_mean
wide <- sd_weak^2 + if (is.null(weak_mean)) ref_se^2 else 0
update("mixture", c(w, 1 - w), c(ref, centre), c(sd_borrow^2 + ref_se^2, wide), y, s)
