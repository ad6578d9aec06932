# With the between-cohort SD known, the shared mean and any slope are a weighted regression.
total <- se^2 + tau_scale^2
known <- if (mu_prior == "flat") 0 else mu_mean
design <- cbind(rep(1, length(est)), if (trend == "on") x - mean(x) else 0)
free <- c(mu_prior != "fixed", trend == "on")
regress <- function(weights) {
  precision <- crossprod(design, design * weights) + diag(c(if (mu_prior == "normal") 1 / mu_sd^2 else 0, 1 / slope_sd^2))
  covariance <- matrix(0, 2, 2)
  if (any(free)) covariance[free, free] <- solve(precision[free, free], tol = 0)
  coefficients <- c(known, 0) + covariance %*% crossprod(design, (est - known) * weights)
  list(mu = coefficients[1], mu_variance = covariance[1, 1],
       line = design %*% coefficients, line_variance = rowSums(design %*% covariance * design))
}
all <- regress(1 / total)
report("mu", 1, all$mu, all$mu_variance)
pull <- se^2 / total
means <- est + pull * (all$line - est)
variances <- pull * tau_scale^2 + pull^2 * all$line_variance
for (j in seq_along(est)) {
  cat("#", encodeString(label[j]), "\n")
  report(paste0("cohort.", j), 1, means[j], variances[j])
}

# The Target panel: what the other cohorts predict has the weight w, and a weak part has the rest.
if (mu_prior != "flat" || length(est) > 1) {
  rest <- regress((seq_along(est) != target) / total)
  spreads <- c(rest$line_variance[target] + tau_scale^2, sd_weak^2)
  after <- update("posterior", c(w, 1 - w), rep(rest$line[target], 2), spreads, est[target], se[target])
  show("borrow.weight", after[1])
}
