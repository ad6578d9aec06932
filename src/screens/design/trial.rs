//! The trial that the settings describe.

use super::settings::{MAX_EXPECTED_EVENTS, MAX_PATIENTS};
use super::{MethodKind, Settings};
use crate::Result;
use crate::math::{Beta, Distribution, Gamma, Mixture, Normal};
use crate::model::SuccessRule;
use crate::model::design::{Borrowing, Design, Endpoint, Method};
use crate::panel::Context;
use crate::panel::params::Direction;
use crate::scenario::Param;
use crate::scenario::param::Kind;
use std::rc::Rc;

/// `trial` with `n` treated patients, and controls in the `ratio` `[control, treated]`, rounded up.
pub(super) fn resize_design(trial: &Design, n: u32, ratio: [u32; 2]) -> Design {
    Design {
        n_borrowing: (n * ratio[0]).div_ceil(ratio[1]),
        n_treated: trial.n_treated.map(|_| n),
        ..trial.clone()
    }
}

/// The two parameters of each historical component, of the vague component and of the treated arm's prior.
/// A normal's SD is at least `min_relative_sd` times σ.
pub(super) fn list_prior_parameters(
    endpoint: &Endpoint,
    min_relative_sd: f64,
) -> (Mixture<[f64; 2]>, [f64; 2], [f64; 2]) {
    fn convert<D>(
        borrowing: &Borrowing<D>,
        treated: &D,
        get_parameters: impl Fn(&D) -> [f64; 2],
    ) -> (Mixture<[f64; 2]>, [f64; 2], [f64; 2]) {
        (
            borrowing.history.map(&get_parameters),
            get_parameters(&borrowing.weak),
            get_parameters(treated),
        )
    }
    match endpoint {
        Endpoint::Responders { borrowing, treated } => {
            convert(borrowing, treated, |beta| [beta.a, beta.b])
        }
        Endpoint::Events { borrowing, .. } => convert(borrowing, &borrowing.weak, |gamma| {
            [gamma.shape, gamma.rate]
        }),
        Endpoint::Means { borrowing, sigma } => convert(borrowing, &borrowing.weak, |normal| {
            [normal.mean, normal.sd.max(min_relative_sd * sigma)]
        }),
    }
}

/// Caches a result of one method. It survives a change of the power goal, and without borrowing also a change
/// of the other methods' settings.
pub(super) fn memoize_for_method<T: 'static>(
    context: &Context,
    name: &str,
    method: MethodKind,
    compute: &dyn Fn() -> Result<T>,
) -> Result<Rc<T>> {
    fn affects_any_method(param: &Param) -> bool {
        param.kind != Kind::State
            && ![Settings::power_goal.name, Settings::cutoff.name].contains(&param.key)
    }
    fn affects_no_borrowing(param: &Param) -> bool {
        affects_any_method(param)
            && ![
                Settings::method.name,
                Settings::w.name,
                Settings::a0.name,
                Settings::delta.name,
                Settings::alpha_pool.name,
            ]
            .contains(&param.key)
    }
    context.memoize_on(
        &[name, " ", method.key()].concat(),
        if method == MethodKind::None {
            affects_no_borrowing
        } else {
            affects_any_method
        },
        compute,
    )
}

impl Settings {
    /// The cached results of no borrowing and of the selected method.
    pub(super) fn memoize_comparators<T: 'static>(
        &self,
        context: &Context,
        name: &str,
        compute: &dyn Fn(MethodKind) -> Result<T>,
    ) -> Result<[Rc<T>; 2]> {
        let [none, chosen] = [MethodKind::None, self.method]
            .map(|method| memoize_for_method(context, name, method, &|| compute(method)));
        Ok([none?, chosen?])
    }

    /// Returns `[control, treated]`, or `[1, 1]` with one arm.
    pub(super) fn get_allocation_ratio(&self) -> [u32; 2] {
        if self.has_control() {
            [self.n_control as u32, self.n as u32]
        } else {
            [1, 1]
        }
    }

    /// The most events that either arm expects for each treated patient, under history and both hypotheses.
    pub(super) fn compute_max_events_per_patient(&self, ratio: [u32; 2]) -> f64 {
        let [control, treated] =
            self.get_true_values(self.control, self.effect.max(self.threshold));
        self.follow_up
            * treated.max(control.max(self.centre()) * f64::from(ratio[0]) / f64::from(ratio[1]))
    }

    /// The largest n at which neither arm exceeds the limits on patients and events.
    pub(super) fn get_max_size(&self, ratio: [u32; 2]) -> u32 {
        let event_limit = if self.is_poisson() {
            MAX_EXPECTED_EVENTS / self.compute_max_events_per_patient(ratio)
        } else {
            MAX_PATIENTS
        };
        (MAX_PATIENTS as u32 * ratio[1] / ratio[0])
            .min(event_limit.min(MAX_PATIENTS) as u32)
            .max(1)
    }

    fn create_gamma_prior(&self) -> Result<Mixture<Gamma>> {
        Ok(self
            .create_beta_prior()?
            .map(|&Beta { a, b }| Gamma::new(a, b)))
    }

    pub fn create_beta_prior(&self) -> Result<Mixture<Beta>> {
        Mixture::new(
            self.share
                .iter()
                .zip(self.a.iter().zip(&self.b))
                .map(|(&weight, (&a, &b))| (weight, Beta::new(a, b)))
                .collect(),
        )
    }

    pub fn create_normal_prior(&self) -> Result<Mixture> {
        let components = self
            .r#ref
            .iter()
            .zip(&self.sd_borrow)
            .map(|(&mean, &sd)| Normal::new(mean, sd));
        Mixture::new(self.share.iter().copied().zip(components).collect())
    }

    pub(super) fn create_historical_prior(&self) -> Result<Rc<dyn Distribution>> {
        Ok(if self.is_binomial() {
            Rc::new(self.create_beta_prior()?)
        } else if self.is_poisson() {
            Rc::new(self.create_gamma_prior()?)
        } else {
            Rc::new(self.create_normal_prior()?)
        })
    }

    pub(super) fn is_higher_better(&self) -> bool {
        self.direction == Direction::Above
    }

    /// Returns the mean of the historical prior.
    pub(super) fn centre(&self) -> f64 {
        self.create_historical_prior()
            .map_or(0.0, |history| history.mean())
    }

    pub fn create_design(&self, method: MethodKind) -> Result<Design> {
        let endpoint = if self.is_binomial() {
            let (weak, history) = (
                Beta::new(self.weak_a, self.weak_b),
                self.create_beta_prior()?,
            );
            let treated = Beta::new(
                self.treated_a.unwrap_or(weak.a),
                self.treated_b.unwrap_or(weak.b),
            );
            Endpoint::Responders {
                borrowing: Borrowing { history, weak },
                treated,
            }
        } else if self.is_poisson() {
            let borrowing = Borrowing {
                history: self.create_gamma_prior()?,
                weak: Gamma::new(self.weak_a, self.weak_b),
            };
            Endpoint::Events {
                borrowing,
                follow_up: self.follow_up,
            }
        } else {
            let weak = Normal::new(
                self.weak_mean.unwrap_or(self.centre()),
                self.sd_weak.unwrap_or(self.sigma),
            );
            Endpoint::Means {
                borrowing: Borrowing {
                    history: self.create_normal_prior()?,
                    weak,
                },
                sigma: self.sigma,
            }
        };
        let method = match method {
            MethodKind::None => Method::None,
            MethodKind::Full => Method::Full,
            MethodKind::Robust => Method::Robust { w: self.w },
            MethodKind::Power => Method::Power { a0: self.a0 },
            MethodKind::Sam => Method::Sam {
                delta: self.delta.unwrap_or(if self.is_binomial() {
                    0.15
                } else if self.is_poisson() {
                    0.4
                } else {
                    0.5 * self.sigma
                }),
            },
            MethodKind::Test => Method::Test {
                alpha: self.alpha_pool,
            },
        };
        let criteria = [(self.threshold, self.certainty)]
            .into_iter()
            .chain(self.threshold2.map(|second| (second, self.certainty2)));
        let rule = |(threshold, certainty)| SuccessRule {
            threshold,
            certainty,
            higher_is_better: self.is_higher_better(),
        };
        let (n_borrowing, n_treated) = if self.has_control() {
            (self.n_control, Some(self.n as u32))
        } else {
            (self.n, None)
        };
        Ok(Design {
            endpoint,
            method,
            rules: criteria.map(rule).collect(),
            n_borrowing: n_borrowing as u32,
            n_treated,
        })
    }

    /// Returns the observed results of the borrowing arm and of the treated arm.
    pub(super) fn get_observed_results(&self) -> [f64; 2] {
        let [treated, control] = if self.is_binomial() || self.is_poisson() {
            [self.r, self.r_control]
        } else {
            [self.y, self.y_control]
        };
        [if self.has_control() { control } else { treated }, treated]
    }

    /// The true values of the borrowing arm and of the treated arm.
    pub(super) fn get_true_values(&self, control: f64, effect: f64) -> [f64; 2] {
        let true_values = match (self.has_control(), self.is_poisson()) {
            (false, _) => [effect; 2],
            (true, false) => [control, control + effect],
            (true, true) => [control, control * effect],
        };
        true_values.map(|value| {
            if self.is_binomial() {
                value.clamp(0.0, 1.0)
            } else {
                value
            }
        })
    }

    /// Computes the probability that `trial` succeeds, given the true control value and `effect`.
    pub(super) fn compute_probability(&self, trial: &Design, effect: f64) -> Result<f64> {
        let true_values = self.get_true_values(self.control, effect);
        Ok(trial
            .compute_success_region([true_values[0]; 2], [true_values[1]; 2])?
            .compute_probability(true_values))
    }

    /// The type I error and the power.
    pub(super) fn compute_error_rates(&self, trial: &Design) -> Result<[f64; 2]> {
        if !self.has_control() {
            return Ok([
                self.compute_probability(trial, self.threshold)?,
                self.compute_probability(trial, self.effect)?,
            ]);
        }
        let [null, alternative] =
            [self.threshold, self.effect].map(|effect| self.get_true_values(self.control, effect));
        let successes = trial.compute_success_region(
            [null[0]; 2],
            [null[1].min(alternative[1]), null[1].max(alternative[1])],
        )?;
        Ok([
            successes.compute_probability(null),
            successes.compute_probability(alternative),
        ])
    }
}
