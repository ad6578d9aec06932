//! Argument validation, serialization and thread safety.

use borrowing_lab::Error;
use borrowing_lab::math::{Beta, Level, Mixture, Normal};
use borrowing_lab::model::hierarchy::{Fit, Hierarchy};
use borrowing_lab::model::{Events, Prior, Responders, RobustMixture, ScalePrior, update_by};

const UNIT: Normal = Normal::new(0.0, 1.0);

#[test]
fn an_invalid_argument_is_named_in_the_error() {
    let tau = ScalePrior::HalfNormal(1.0);
    let model = Hierarchy::new(&[UNIT], Some(UNIT), tau, None).unwrap();
    let errors: [(Option<Error>, &str); 9] = [
        (
            Hierarchy::new::<Normal>(&[], None, tau, None).err(),
            "the number of cohorts is 0, but must be at least 1",
        ),
        (
            Hierarchy::new(&[Responders::new(12, 10)], Some(UNIT), tau, None).err(),
            "the number of responders is 12",
        ),
        (
            Hierarchy::new(&[Responders::new(0, 10)], None, tau, None).err(),
            "a flat prior for μ",
        ),
        (
            update_by(UNIT, &Events::new(1, 0.0)).err(),
            "the exposure is 0",
        ),
        (
            Prior::from(UNIT).robust(1.2, UNIT).err(),
            "the weight w is 1.2",
        ),
        (
            Prior::from(UNIT).update(Normal::new(0.0, -1.0)).err(),
            "is -1",
        ),
        (
            model.with_tau_prior(ScalePrior::HalfNormal(f64::NAN)).err(),
            "is NaN",
        ),
        (model.fit().unwrap().cohort(1).err(), "the row is 1"),
        (Level::new(1.0).err(), "the level is 1"),
    ];
    for (error, expected_message) in errors {
        assert!(
            error.is_some_and(|error| error.to_string().contains(expected_message)),
            "{error:?}: {expected_message}"
        );
    }
}

#[test]
fn priors_round_trip_through_serde_and_fits_are_send() {
    let prior = RobustMixture {
        borrowing: Beta::new(11.0, 32.0).into(),
        weak: Beta::new(1.0, 1.0),
        w: 0.8,
    };
    assert_eq!(
        serde_json::from_str::<RobustMixture<Beta>>(&serde_json::to_string(&prior).unwrap())
            .unwrap(),
        prior
    );
    assert!(serde_json::from_str::<Mixture>("[]").is_err());
    let model = Hierarchy::new(
        &[Responders::new(3, 9)],
        Some(UNIT),
        ScalePrior::HalfNormal(1.0),
        None,
    )
    .unwrap();
    let fit: Fit = std::thread::spawn(move || model.fit().unwrap())
        .join()
        .unwrap();
    assert!(fit.mu().unwrap().mean() < 0.0);
}
