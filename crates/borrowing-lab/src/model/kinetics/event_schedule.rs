//! Drug amounts in a one-compartment model with first-order elimination and optional first-order
//! absorption. The analytic solution is propagated from each event to the next, so the cost is
//! linear in the number of doses plus samples.

use crate::math::{QuickExp, sorted, sorted_by};

/// The state of the compartments when a dose starts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum DoseContext {
    /// The amounts that remain from earlier doses.
    #[default]
    Doses,
    /// Empty, as after a washout. Earlier doses are discarded.
    Washout,
    /// The steady state of this dose at this dosing interval, which is no shorter than its
    /// duration. Earlier doses are discarded.
    SteadyState(f64),
}

/// A bolus, or a constant-rate infusion.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dose {
    /// The start time.
    pub time: f64,
    /// The total amount.
    pub amount: f64,
    /// The infusion's duration; 0 for a bolus.
    pub duration: f64,
    /// The state to which the dose is added.
    pub past: DoseContext,
}

impl Dose {
    /// A bolus dose.
    pub fn bolus(time: f64, amount: f64) -> Self {
        Self {
            time,
            amount,
            duration: 0.0,
            past: DoseContext::Doses,
        }
    }
}

/// One subject's pharmacokinetic parameters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Individual {
    /// The clearance, in volume per unit time.
    pub clearance: f64,
    /// The volume of distribution.
    pub volume: f64,
    /// The absorption rate constant, if doses are oral.
    pub ka: Option<f64>,
}

impl Individual {
    /// The elimination rate constant.
    pub fn elimination(&self) -> f64 {
        self.clearance / self.volume
    }

    /// The concentration at each `(time, is_trough)`. A trough precedes a dose at the same time.
    pub fn concentrations(&self, doses: &[Dose], observations: &[(f64, bool)]) -> Vec<f64> {
        let mut concentrations = vec![0.0; observations.len()];
        EventSchedule::new(doses, observations).propagate(
            self.elimination(),
            self.ka,
            &mut |index, amount| concentrations[index] = amount / self.volume,
        );
        concentrations
    }
}

#[derive(Clone, Copy, Debug)]
enum Event {
    /// Resets the compartments to zero, or to the steady state at this index of `cycles`.
    Reset(Option<usize>),
    Bolus(f64),
    /// An infusion starts or, if this is negative, ends.
    Rate(f64),
    Observe(usize),
}

/// The order of simultaneous events. A trough is at steady state if its dose is, but precedes a
/// washout.
#[derive(Clone, Copy)]
enum EventOrder {
    SteadyState,
    Trough,
    Washout,
    Dose,
    Sample,
}

#[derive(Clone, Copy, Debug)]
struct ScheduleStep {
    elapsed_time: f64,
    /// The infusion rate during `elapsed_time`.
    rate: f64,
    event: Event,
}

#[derive(Debug)]
pub(super) struct EventSchedule {
    steps: Vec<ScheduleStep>,
    /// For each steady-state dose: its interval, and the schedule of one interval from empty
    /// compartments.
    cycles: Vec<(f64, EventSchedule)>,
}

/// The integral of exp(−`rate`·t) up to `time`.
fn integrate_exponential_decay(rate: f64, time: f64) -> f64 {
    if rate * time < 1e-12 {
        time
    } else {
        -(-rate * time).exp_m1() / rate
    }
}

/// The transition coefficients of the central and depot compartments over `elapsed_time`.
struct Decay {
    elapsed_time: f64,
    remaining_fraction: f64,
    unabsorbed: f64,
    /// The fraction of the depot's initial amount that ends in the central compartment, divided by
    /// ka.
    transfer: f64,
}

impl Decay {
    #[inline]
    fn compute(elapsed_time: f64, k: f64, ka: Option<f64>) -> Self {
        let remaining_fraction = (-k * elapsed_time).quick_exp();
        let (unabsorbed, transfer) = ka.map_or((1.0, 0.0), |ka| {
            let unabsorbed = (-ka * elapsed_time).quick_exp();
            let transfer = if (ka - k).abs() * elapsed_time > 1e-3 {
                (remaining_fraction - unabsorbed) / (ka - k)
            } else {
                remaining_fraction.max(unabsorbed)
                    * integrate_exponential_decay((ka - k).abs(), elapsed_time)
            };
            (unabsorbed, transfer)
        });
        Self {
            elapsed_time,
            remaining_fraction,
            unabsorbed,
            transfer,
        }
    }
}

impl EventSchedule {
    pub fn new(doses: &[Dose], observations: &[(f64, bool)]) -> Self {
        let resets = doses.iter().filter(|dose| dose.past != DoseContext::Doses);
        let resets = sorted(&resets.map(|dose| dose.time).collect::<Vec<_>>());
        let (mut events, mut cycles) = (
            Vec::with_capacity(doses.len() + observations.len()),
            Vec::new(),
        );
        for &dose in doses {
            let Dose {
                time,
                amount,
                duration,
                past,
            } = dose;
            match past {
                DoseContext::Doses => {}
                DoseContext::Washout => {
                    events.push((time, EventOrder::Washout, Event::Reset(None)))
                }
                DoseContext::SteadyState(interval) => {
                    events.push((
                        time,
                        EventOrder::SteadyState,
                        Event::Reset(Some(cycles.len())),
                    ));
                    let single_dose = Dose {
                        time: 0.0,
                        past: DoseContext::Doses,
                        ..dose
                    };
                    cycles.push((interval, Self::new(&[single_dose], &[(interval, true)])));
                }
            }
            if time + duration > time {
                let rate = amount / (time + duration - time);
                let next_reset = resets.get(resets.partition_point(|&reset| reset <= time));
                let end = next_reset.unwrap_or(&f64::INFINITY).min(time + duration);
                events.extend([
                    (time, EventOrder::Dose, Event::Rate(rate)),
                    (end, EventOrder::Dose, Event::Rate(-rate)),
                ]);
            } else {
                events.push((time, EventOrder::Dose, Event::Bolus(amount)));
            }
        }
        events.extend(
            observations
                .iter()
                .enumerate()
                .map(|(index, &(time, is_trough))| {
                    (
                        time,
                        if is_trough {
                            EventOrder::Trough
                        } else {
                            EventOrder::Sample
                        },
                        Event::Observe(index),
                    )
                }),
        );
        let by_order = sorted_by(&events, |event| f64::from(event.1 as u8));
        let mut events = sorted_by(&by_order, |event| event.0 + 0.0);
        events.truncate(
            events
                .iter()
                .rposition(|event| matches!(event.2, Event::Observe(_)))
                .map_or(0, |last| last + 1),
        );
        let (mut current_time, mut rate, mut active_infusions) =
            (events.first().map_or(0.0, |event| event.0), 0.0, 0);
        let step = |(time, _, event): (f64, EventOrder, Event)| {
            let step = ScheduleStep {
                elapsed_time: time - std::mem::replace(&mut current_time, time),
                rate,
                event,
            };
            if let Event::Rate(change) = event {
                active_infusions += change.signum() as i32;
                // Reset to exactly zero, so that rounding leaves no residual infusion rate.
                rate = if active_infusions == 0 {
                    0.0
                } else {
                    (rate + change).max(0.0)
                };
            }
            step
        };
        Self {
            steps: events.into_iter().map(step).collect(),
            cycles,
        }
    }

    /// The steady-state amounts in the central and depot compartments: the fixed point of one
    /// dosing interval.
    fn compute_steady_state(&self, cycle: usize, k: f64, ka: Option<f64>) -> (f64, f64) {
        let (interval, single_interval) = &self.cycles[cycle];
        let (central, depot) = single_interval.propagate(k, ka, &mut |_, _| {});
        let fraction_lost =
            |rate: f64| (rate * integrate_exponential_decay(rate, *interval)).max(1e-150);
        let depot = ka.map_or(0.0, |ka| depot / fraction_lost(ka));
        let absorbed = ka.unwrap_or(0.0) * depot * Decay::compute(*interval, k, ka).transfer;
        ((central + absorbed) / fraction_lost(k), depot)
    }

    /// Calls `report` with each observation's index and central amount, for the elimination rate
    /// constant `k`. Returns the central and depot amounts at the last observation.
    pub fn propagate(
        &self,
        k: f64,
        ka: Option<f64>,
        report: &mut dyn FnMut(usize, f64),
    ) -> (f64, f64) {
        let (mut central, mut depot) = (0.0, 0.0);
        let mut decay = Decay {
            elapsed_time: 0.0,
            remaining_fraction: 1.0,
            unabsorbed: 1.0,
            transfer: 0.0,
        };
        for &ScheduleStep {
            elapsed_time,
            rate,
            event,
        } in &self.steps
        {
            if elapsed_time > 0.0 {
                // Regular dosing repeats the same time step, so its coefficients are reused.
                if elapsed_time != decay.elapsed_time {
                    decay = Decay::compute(elapsed_time, k, ka);
                }
                central *= decay.remaining_fraction;
                if let Some(ka) = ka {
                    central += (ka * depot - rate) * decay.transfer;
                    depot = depot * decay.unabsorbed
                        + if rate > 0.0 {
                            rate * integrate_exponential_decay(ka, elapsed_time)
                        } else {
                            0.0
                        };
                }
                if rate > 0.0 {
                    central += rate * integrate_exponential_decay(k, elapsed_time);
                }
            }
            match event {
                Event::Reset(cycle) => {
                    (central, depot) =
                        cycle.map_or((0.0, 0.0), |cycle| self.compute_steady_state(cycle, k, ka))
                }
                Event::Bolus(amount) => {
                    *(if ka.is_some() {
                        &mut depot
                    } else {
                        &mut central
                    }) += amount
                }
                Event::Observe(index) => report(index, central.max(0.0)),
                Event::Rate(_) => {}
            }
        }
        (central, depot)
    }
}
