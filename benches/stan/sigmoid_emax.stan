// The sigmoid Emax model with a covariate on log EC50, in the non-centred parameterization.
data {
  int<lower=1> subject_count;
  int<lower=1> response_count;
  array[response_count] int<lower=1, upper=subject_count> subject;
  vector[response_count] log_exposure;
  vector[response_count] centred_x;
  vector[response_count] response;
  // The priors of log EC50, log Emax, E0, log Hill, the slope and log sigma, and the scales of the two omegas.
  vector[6] prior_mean;
  vector<lower=0>[6] prior_sd;
  vector<lower=0>[2] omega_scale;
}
parameters {
  vector[6] mu;
  vector<lower=0>[2] omega;
  vector[subject_count] z_ec50;
  vector[subject_count] z_emax;
}
transformed parameters {
  vector[subject_count] log_ec50 = mu[1] + omega[1] * z_ec50;
  vector[subject_count] emax = exp(mu[2] + omega[2] * z_emax);
}
model {
  vector[response_count] occupancy = inv_logit(exp(mu[4]) * (log_exposure - log_ec50[subject] - mu[5] * centred_x));
  mu ~ normal(prior_mean, prior_sd);
  omega ~ normal(0, omega_scale);
  z_ec50 ~ std_normal();
  z_emax ~ std_normal();
  response ~ normal(mu[3] + emax[subject] .* occupancy, exp(mu[6]));
}
