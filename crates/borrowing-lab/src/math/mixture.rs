//! Finite mixtures of any one kind of distribution.

use serde::{Deserialize, Serialize};

use super::roots::find_root_clamped;
use super::{Distribution, Marginal, Normal, Tail, normalise};
use crate::error::{Error, Result, require_non_negative};

/// A distribution that mixtures can be made of.
pub trait Component: Distribution + Clone + 'static {
    /// A quantile of a mixture of this family. The default uses bracketed root finding; a family
    /// may override it with a faster method.
    fn compute_mixture_quantile(mixture: &Mixture<Self>, probability: f64) -> f64 {
        let quantiles = mixture
            .components
            .iter()
            .filter(|component| component.0 > 0.0)
            .map(|component| component.1.quantile(probability));
        let (low, high) = quantiles.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), x| {
            (low.min(x), high.max(x))
        });
        if low >= high {
            return low;
        }
        let min_sd = mixture
            .components
            .iter()
            .map(|component| component.1.sd())
            .filter(|&sd| sd > 0.0)
            .fold(high - low, f64::min);
        mixture.find_point_mass(probability).unwrap_or_else(|| {
            find_root_clamped((low, high), 1e-9 * min_sd, &mut |x| {
                mixture.cdf(x) - probability
            })
        })
    }
}

impl Component for Marginal {}

/// Distributions with probabilities that sum to one.
///
/// ```
/// use borrowing_lab::math::{Distribution, Mixture, Normal};
///
/// let prior = Mixture::new(vec![(3.0, Normal::new(0.0, 1.0)), (1.0, Normal::new(4.0, 1.0))])?;
/// assert_eq!(prior.mean(), 1.0);
/// # Ok::<(), borrowing_lab::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(
    try_from = "Vec<(f64, D)>",
    into = "Vec<(f64, D)>",
    bound(serialize = "D: Clone + Serialize")
)]
pub struct Mixture<D = Normal> {
    pub(crate) components: Vec<(f64, D)>,
    pub(crate) tail: Tail,
}

impl<D> From<D> for Mixture<D> {
    fn from(only: D) -> Self {
        Self::of(vec![(1.0, only)])
    }
}

impl<D> TryFrom<Vec<(f64, D)>> for Mixture<D> {
    type Error = Error;

    fn try_from(components: Vec<(f64, D)>) -> Result<Self> {
        Self::new(components)
    }
}

impl<D> From<Mixture<D>> for Vec<(f64, D)> {
    fn from(mixture: Mixture<D>) -> Self {
        mixture.components
    }
}

impl<D> Mixture<D> {
    /// A mixture of `components`, whose weights are normalised to sum to one.
    pub fn new(mut components: Vec<(f64, D)>) -> Result<Self> {
        let total: f64 = components
            .iter()
            .map(|component| require_non_negative("a share", component.0))
            .sum::<Result<_>>()?;
        if total == 0.0 {
            return Err(Error::Model("a mixture needs a share above 0"));
        }
        components
            .iter_mut()
            .for_each(|component| component.0 /= total);
        Ok(Self::of(components))
    }

    pub(crate) fn of(components: Vec<(f64, D)>) -> Self {
        Self {
            components,
            tail: Tail::Light,
        }
    }

    /// Each component with its probability.
    pub fn components(&self) -> &[(f64, D)] {
        &self.components
    }

    /// Applies `transform` to each component, keeping the weights.
    pub fn map<E>(&self, transform: impl Fn(&D) -> E) -> Mixture<E> {
        Mixture {
            components: self
                .components
                .iter()
                .map(|(weight, component)| (*weight, transform(component)))
                .collect(),
            tail: self.tail,
        }
    }

    pub(crate) fn try_map<E>(&self, transform: impl Fn(&D) -> Result<E>) -> Result<Mixture<E>> {
        let components = self
            .components
            .iter()
            .map(|(weight, component)| Ok((*weight, transform(component)?)))
            .collect::<Result<_>>()?;
        Ok(Mixture {
            components,
            tail: self.tail,
        })
    }

    /// Bayes' rule. `update` returns a component's log marginal likelihood and its posterior. The
    /// result is the same pair for the mixture.
    pub(crate) fn updated<'a, E>(
        &'a self,
        update: impl Fn(&'a D) -> (f64, E),
    ) -> (f64, Mixture<E>) {
        let scored = self
            .components
            .iter()
            .map(|(weight, component)| (weight.ln(), update(component)));
        let (mut weights, posteriors): (Vec<f64>, Vec<E>) = scored
            .map(|(ln_weight, (ln_evidence, component))| (ln_weight + ln_evidence, component))
            .unzip();
        (
            normalise(&mut weights),
            Mixture::of(weights.into_iter().zip(posteriors).collect()),
        )
    }

    pub(crate) fn average(&self, statistic: impl Fn(&D) -> f64) -> f64 {
        self.components
            .iter()
            .filter(|component| component.0 > 0.0)
            .map(|(weight, component)| weight * statistic(component))
            .sum()
    }

    /// The component with the largest weight.
    pub fn get_dominant_component(&self) -> &D {
        &self
            .components
            .iter()
            .fold(&self.components[0], |best, next| {
                if next.0 > best.0 { next } else { best }
            })
            .1
    }
}

impl<D: Clone> Mixture<D> {
    /// Flattens weighted mixtures into one. The weights must sum to one.
    pub(crate) fn from_mixtures<'a>(mixtures: impl IntoIterator<Item = (f64, &'a Self)>) -> Self
    where
        D: 'a,
    {
        let mut combined = Self::of(Vec::new());
        for (outer_weight, mixture) in mixtures.into_iter().filter(|component| component.0 > 0.0) {
            combined.components.extend(
                mixture
                    .components
                    .iter()
                    .map(|(weight, component)| (outer_weight * weight, component.clone())),
            );
            combined.tail = combined.tail.max(mixture.tail);
        }
        combined
    }
}

impl<D: Component> Mixture<D> {
    /// The location of the point mass that contains the `probability` quantile, if any.
    pub(super) fn find_point_mass(&self, probability: f64) -> Option<f64> {
        let components = self.components.iter().filter(|component| component.0 > 0.0);
        let mut atoms = components
            .flat_map(|component| component.1.list_normal_components())
            .filter(|normal| normal.1.sd == 0.0)
            .map(|normal| normal.1.mean);
        atoms.find(|&x| self.cdf(x) < probability && probability <= 1.0 - self.sf(x))
    }
}

impl<D: Component> Distribution for Mixture<D> {
    fn density(&self, x: f64) -> f64 {
        self.average(|component| component.density(x))
    }

    fn cdf(&self, x: f64) -> f64 {
        self.average(|component| component.cdf(x)).min(1.0)
    }

    fn sf(&self, x: f64) -> f64 {
        self.average(|component| component.sf(x)).min(1.0)
    }

    fn quantile(&self, probability: f64) -> f64 {
        D::compute_mixture_quantile(self, probability)
    }

    fn mean(&self) -> f64 {
        let origin = self.get_dominant_component().mean();
        origin + self.average(|component| component.mean() - origin)
    }

    fn sd(&self) -> f64 {
        if self.tail() != Tail::Light {
            return f64::INFINITY;
        }
        let mean = self.mean();
        self.average(|component| component.sd().powi(2) + (component.mean() - mean).powi(2))
            .sqrt()
    }

    fn tail(&self) -> Tail {
        self.components
            .iter()
            .filter(|component| component.0 > 0.0)
            .map(|component| component.1.tail())
            .fold(self.tail, Tail::max)
    }

    fn as_normals(&self) -> Option<&Mixture> {
        (self as &dyn std::any::Any).downcast_ref()
    }

    fn list_normal_components(&self) -> Vec<(f64, Normal)> {
        if let Some(normals) = self.as_normals() {
            return normals
                .components
                .iter()
                .copied()
                .filter(|component| component.0 > 0.0)
                .collect();
        }
        let components = self.components.iter().filter(|component| component.0 > 0.0);
        components
            .flat_map(|(outer_weight, component)| {
                component
                    .list_normal_components()
                    .into_iter()
                    .map(move |(weight, normal)| (outer_weight * weight, normal))
            })
            .collect()
    }

    fn expect(&self, f: &dyn Fn(f64) -> f64) -> Result<f64> {
        self.components
            .iter()
            .filter(|component| component.0 > 0.0)
            .map(|(weight, component)| Ok(weight * component.expect(f)?))
            .sum()
    }
}
