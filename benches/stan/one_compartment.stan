// One compartment with bolus doses, in the non-centred parameterization. Events are sorted by subject and time.
data {
  int<lower=1> subject_count;
  int<lower=1> event_count;
  int<lower=1> sample_count;
  array[event_count] int<lower=1, upper=subject_count> subject;
  vector<lower=0>[event_count] interval; // The time since the subject's previous event.
  vector<lower=0>[event_count] amount; // 0 for a sample.
  vector[sample_count] log_concentration;
  vector[subject_count] log_size;
  real exponent;
  // The priors of log clearance, log volume and log sigma, and the scales of the two omegas.
  vector[3] prior_mean;
  vector<lower=0>[3] prior_sd;
  vector<lower=0>[2] omega_scale;
}
parameters {
  vector[3] mu;
  vector<lower=0>[2] omega;
  vector[subject_count] z_clearance;
  vector[subject_count] z_volume;
}
transformed parameters {
  vector[subject_count] log_clearance = mu[1] + exponent * log_size + omega[1] * z_clearance;
  vector[subject_count] log_volume = mu[2] + log_size + omega[2] * z_volume;
}
model {
  vector[subject_count] rate = exp(log_clearance - log_volume);
  vector[sample_count] prediction;
  real body = 0;
  int sample_index = 1;
  for (event in 1:event_count) {
    int i = subject[event];
    if (event == 1 || i != subject[event - 1]) {
      body = 0;
    } else {
      body *= exp(-rate[i] * interval[event]);
    }
    if (amount[event] > 0) {
      body += amount[event];
    } else {
      prediction[sample_index] = log(body) - log_volume[i];
      sample_index += 1;
    }
  }
  mu ~ normal(prior_mean, prior_sd);
  omega ~ normal(0, omega_scale);
  z_clearance ~ std_normal();
  z_volume ~ std_normal();
  log_concentration ~ normal(prediction, exp(mu[3]));
}
