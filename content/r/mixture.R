share <- share / sum(share)
centre <- if (is.null(weak_mean)) sum(share * ref) else weak_mean
wide <- sd_weak^2 + if (is.null(weak_mean)) ref_se^2 else 0
after <- update("posterior", c(w * share, 1 - w), c(ref, centre), c(sd_borrow^2 + ref_se^2, wide), y, s)
show("borrow.weight", sum(head(after, -1)))
