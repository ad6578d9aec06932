//! Code shared by all hierarchical screens, for any outcome type: the fit, the leave-one-out
//! analysis and the warnings.

pub mod leave_one_out;
pub mod warnings;

use std::cell::RefCell;
use std::rc::Rc;

use crate::math::{Interval, Marginal};
use crate::model::hierarchy::{Fit, Hierarchy};
use crate::panel::{Context, Quantity};
use crate::text::truncate_text;
use crate::{Error, Result};

/// The names of a hierarchy's rows, and the index of the selected one.
#[derive(Clone, Copy)]
pub struct RowLabels<'a> {
    /// "cohort" or "subject".
    pub noun: &'static str,
    pub labels: &'a [Rc<str>],
    pub target: usize,
}

impl RowLabels<'_> {
    /// Formats the label of `row` for use in a sentence. A numeric label is prefixed with `noun`.
    pub fn format_name(&self, row: usize) -> Quantity {
        let label = truncate_text(&self.labels[row]);
        Quantity::from_text(&if label.bytes().all(|byte| byte.is_ascii_digit()) {
            [self.noun, " ", &label].concat()
        } else {
            label
        })
    }
}

/// A fitted hierarchy of cohorts or subjects, as panels use it.
pub struct FittedHierarchy {
    pub fit: Rc<Fit>,
    pub tau: Interval,
    /// "cohort" or "subject".
    pub noun: &'static str,
    pub labels: Vec<Rc<str>>,
    pub target: usize,
}

impl FittedHierarchy {
    pub fn new(
        context: &Context,
        model: &dyn Fn() -> Result<Hierarchy>,
        noun: &'static str,
        labels: Vec<Rc<str>>,
        target: usize,
    ) -> Result<Self> {
        let latest_model = context.memoize_on("latest model", |_| false, &|| {
            Ok(RefCell::new(None::<Hierarchy>))
        })?;
        let model = context.memoize_derived("model", &|| {
            let model = model()?;
            let model = latest_model
                .take()
                .map_or(model.clone(), |previous| model.with_cache_from(&previous));
            latest_model.replace(Some(model.clone()));
            Ok(model)
        })?;
        let fit = context.memoize_derived("fit", &|| model.fit())?;
        Ok(Self {
            tau: fit.tau(context.level),
            fit,
            noun,
            labels,
            target,
        })
    }

    pub fn model(&self) -> &Hierarchy {
        self.fit.model()
    }

    pub fn mu(&self, context: &Context) -> Result<Marginal> {
        context
            .memoize_derived("mu", &|| self.fit.mu())
            .map(|mu| Marginal::clone(&mu))
    }

    /// Computes each row's posterior of θ and posterior probability of exchangeability.
    pub fn compute_posteriors(&self, context: &Context) -> Result<Vec<(Marginal, f64)>> {
        context.memoize_each("posteriors", self.labels.len(), &|row| {
            self.fit.cohort_and_exchangeability(row)
        })
    }

    /// Refits the model without `row`. Returns `None` if the remaining rows do not form a valid
    /// model.
    pub fn fit_without(&self, row: usize) -> Result<Option<Fit>> {
        match self.model().without(row) {
            Err(Error::Model(_)) => Ok(None),
            model => model?.fit().map(Some),
        }
    }

    pub fn get_row_labels(&self) -> RowLabels<'_> {
        RowLabels {
            noun: self.noun,
            labels: &self.labels,
            target: self.target,
        }
    }
}
