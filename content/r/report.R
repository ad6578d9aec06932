cat("#", encodeString(axis), "\n")
show <- function(name, value) cat(name, format(value, digits = 15), "\n")

# The mean, SD and equal-tailed interval of a mixture of normals, given its weights, means and variances.
report <- function(name, p, m, v) {
  centre <- sum(p * m)
  at <- function(q) {
    own <- qnorm(q, m, sqrt(v))[p > 0]
    if (min(own) == max(own)) return(own[1])
    excess <- function(at) sum(p * pnorm(at, m, sqrt(v))) - q
    uniroot(excess, range(own), extendInt = "upX", tol = 1e-12 * diff(range(own)))$root
  }
  values <- c(centre, sqrt(sum(p * (v + (m - centre)^2))), at(0.5), at((1 - level) / 2), at((1 + level) / 2))
  invisible(Map(show, paste0(name, c(".mean", ".sd", ".median", ".lower", ".upper")), values))
}

# Updates a mixture prior with an estimate and its standard error, and reports the posterior.
update <- function(name, p, m, v, estimate, error) {
  score <- log(p) + dnorm(estimate, m, sqrt(v + error^2), log = TRUE)
  after <- exp(score - max(score)) / sum(exp(score - max(score)))
  own <- v / (v + error^2)
  report(name, after, m + own * (estimate - m), own * error^2)
  invisible(after)
}
