# With the between-subject SD known, the centre and any slope are a weighted regression.
noise <- if (is.null(se)) rep(s^2, length(obs)) else se^2
total <- omega_scale^2 + noise
design <- cbind(rep(1, length(obs)), if (trend == "on") x - mean(x) else 0)
covariance <- solve(crossprod(design, design / total) + diag(1 / c(s0, slope_sd)^2), tol = 0)
coefficients <- c(m0, 0) + covariance %*% crossprod(design, (obs - m0) / total)
report("mu", 1, coefficients[1], covariance[1, 1])
pull <- noise / total
means <- obs + pull * (design %*% coefficients - obs)
variances <- pull * omega_scale^2 + pull^2 * rowSums(design %*% covariance * design)
for (i in seq_along(obs)) {
  cat("#", encodeString(label[i]), "\n")
  report(paste0("subject.", i), 1, means[i], variances[i])
}
