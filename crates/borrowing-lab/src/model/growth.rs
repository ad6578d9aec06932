//! Reference clearance from allometric scaling and a sigmoid (Hill) maturation function.

/// Converts age in years to weeks, the unit of gestational age.
pub const WEEKS_PER_YEAR: f64 = 365.25 / 7.0;

/// A sigmoid (Hill) maturation function of postmenstrual age.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Maturation {
    /// The postmenstrual age, in weeks, at 50% of adult function.
    pub tm50: f64,
    /// The Hill coefficient.
    pub hill: f64,
}

/// An adult's clearance scaled to a child.
///
/// ```
/// use borrowing_lab::model::Growth;
///
/// let per_kg = Growth { adult: 10.0, exponent: 1.0, maturation: None };
/// assert!((per_kg.clearance(7.0, 0.5, 40.0) - 1.0).abs() < 1e-12);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Growth {
    /// The clearance of a mature adult of [`Self::ADULT_WEIGHT`].
    pub adult: f64,
    /// The allometric exponent.
    pub exponent: f64,
    /// `None` gives allometric scaling alone.
    pub maturation: Option<Maturation>,
}

impl Growth {
    /// The reference adult weight, in kg.
    pub const ADULT_WEIGHT: f64 = 70.0;

    /// The reference clearance at `weight` in kg, postnatal `age` in years and `gestation` in
    /// weeks.
    pub fn clearance(&self, weight: f64, age: f64, gestation: f64) -> f64 {
        let postmenstrual_age = gestation + age * WEEKS_PER_YEAR;
        let maturation_fraction =
            |Maturation { tm50, hill }| 1.0 / (1.0 + (tm50 / postmenstrual_age).powf(hill));
        self.adult
            * (weight / Self::ADULT_WEIGHT).powf(self.exponent)
            * self.maturation.map_or(1.0, maturation_fraction)
    }
}
