//! The commensurate prior, which links the target cohort to a reference with precision κ.

mod conflict;
mod curves;
mod diagram;
mod link;
mod sensitivity;

use super::posterior::{report_posterior, report_update};
use super::{Example, Screen};
use crate::math::{Interval, Normal};
use crate::model::commensurate::{Link, convert_precision_to_sd};
use crate::model::{Posterior, Prior};
use crate::panel::page::{Page, create_axis_title_param, shows_panel};
use crate::panel::params::*;
use crate::panel::{Context, PanelOutput, Quantity};
use crate::scenario::Conflict;
use crate::scenario::param::SliderScale;
use crate::scenario::{Domain, Param, Scenario, Schema};
use crate::{Result, choices, content, parameters};

choices! {
    pub enum LinkKind {
        Fixed = "fixed" "Fixed",
        Gamma = "gamma" "Gamma prior",
        SpikeSlab = "spike-slab" "Spike and slab",
    }
}

/// The sensitivity panel uses all three links at once.
fn uses_link(scenario: &Scenario, link: LinkKind) -> bool {
    scenario.get(Settings::link) == link || shows_panel(scenario, &["sensitivity"])
}

const GAMMA: Domain = Domain::log(0.001, 1000.0);
const SLAB: Domain = Domain::PRECISION.with_slider(SliderScale::Log(0.001, 100.0));

parameters! {
    pub struct Settings {
        y: f64 = ESTIMATE,
        s: f64 = STANDARD_ERROR,
        r#ref: f64 = REFERENCE,
        ref_se: f64 = REFERENCE_SE,
        link: LinkKind = Param::choice("Prior for κ", LinkKind::OPTIONS).help("Whether κ is known, or learned from the data."),
        kappa: f64 = KAPPA.with_condition(|scenario| uses_link(scenario, LinkKind::Fixed)),
        shape: f64 = Param::number("Gamma shape", "", GAMMA, "1").help("κ’s prior mean is shape/rate.").with_condition(|scenario| uses_link(scenario, LinkKind::Gamma)),
        rate: f64 = Param::number("Gamma rate", "", GAMMA, "0.1").help("A higher rate expects a looser link.").with_condition(|scenario| uses_link(scenario, LinkKind::Gamma)),
        spike: f64 = Param::number("Spike’s precision", "", Domain::PRECISION, "200").help("κ if the cohorts are alike.").with_condition(|scenario| uses_link(scenario, LinkKind::SpikeSlab)),
        p_spike: f64 = Param::number("Spike’s probability", "", Domain::PROBABILITY, "0.5").with_condition(|scenario| uses_link(scenario, LinkKind::SpikeSlab)),
        slab_lo: f64 = Param::number("Slab’s lowest precision", "", SLAB.or_zero(), "0.005").with_condition(|scenario| uses_link(scenario, LinkKind::SpikeSlab)),
        slab_hi: f64 = Param::number("Slab’s highest precision", "", SLAB, "2").with_condition(|scenario| uses_link(scenario, LinkKind::SpikeSlab)),
    }
}

pub static SCREEN: Screen = Screen {
    key: "commensurate",
    title: "Commensurate",
    schema: Schema {
        params: &[
            Settings::PARAMS,
            &[
                THRESHOLD,
                create_axis_title_param("Log exposure–response coefficient θ"),
            ],
            Page::PARAMS,
        ],
        rows: None,
        conflict: |scenario| {
            let Settings {
                slab_lo, slab_hi, ..
            } = scenario.into();
            let message = || {
                format!(
                    "The slab’s lowest precision (slab_lo = {slab_lo}) must be below its highest (slab_hi = {slab_hi})."
                )
            };
            (slab_lo >= slab_hi).then(|| {
                Conflict::new(&[Settings::slab_lo.name, Settings::slab_hi.name], message())
            })
        },
    },
    panels: &[
        curves::PANEL,
        conflict::PANEL,
        link::PANEL,
        sensitivity::PANEL,
        diagram::PANEL,
    ],
    examples: &[
        Example::new(
            "infants",
            "Infants and a reference",
            "",
            "A low commensurability borrows a little, and the infants’ own data dominate.",
        ),
        Example::new(
            "tight",
            "High commensurability",
            "kappa=200",
            "A high precision all but replaces the data by the reference.",
        ),
        Example::new(
            "uncertain",
            "An uncertain reference",
            "ref_se=0.2",
            "Uncertainty about the reference widens the prior, so less is borrowed.",
        ),
        Example::new(
            "broken",
            "A fixed κ in a conflict",
            "y=3",
            "The shrinkage is the same fraction of the difference, however large that is.",
        ),
        Example::new(
            "learned",
            "A gamma prior on κ",
            "y=3&link=gamma",
            "A prior–data conflict lowers κ, so less is borrowed.",
        ),
        Example::new(
            "spike",
            "A spike-and-slab prior",
            "link=spike-slab",
            "A spike and a slab can give a bimodal posterior.",
        ),
    ],
    about: content::ABOUT_COMMENSURATE,
    report: &["curves", "sensitivity"],
    r_script: |scenario| {
        (scenario.get(Settings::link) == LinkKind::Fixed)
            .then_some(include_str!("../../../content/r/commensurate.R"))
    },
    ..Screen::DEFAULT
};

impl Settings {
    fn create_link(&self, kind: LinkKind) -> Link {
        match kind {
            LinkKind::Fixed => Link::Fixed(self.kappa),
            LinkKind::Gamma => Link::Gamma {
                shape: self.shape,
                rate: self.rate,
            },
            LinkKind::SpikeSlab => Link::SpikeSlab {
                spike: self.spike,
                p_spike: self.p_spike,
                low: self.slab_lo,
                high: self.slab_hi,
            },
        }
    }
}

/// The analysis that all panels share.
struct Analysis {
    settings: Settings,
    data: Normal,
    reference: Normal,
    link: Link,
    prior: Prior,
    posterior: Posterior,
    interval: Interval,
    /// A representative κ: the fixed value, the posterior median or the spike.
    kappa: f64,
}

fn analyse(context: &Context) -> Result<(Analysis, PanelOutput)> {
    let settings = Settings::from(context.scenario);
    let (data, reference) = (
        Normal::new(settings.y, settings.s),
        Normal::new(settings.r#ref, settings.ref_se),
    );
    let link = settings.create_link(settings.link);
    let prior = link.prior(reference)?;
    let posterior = prior.update(data)?;
    let mut output = PanelOutput {
        working: content::WORKING_LEARNED_LINK,
        ..PanelOutput::default()
    };
    let interval = report_posterior(
        &mut output,
        context,
        data,
        reference.mean,
        &posterior.distribution,
    )
    .interval;
    let kappa = match (link, link.continuous_part(reference)) {
        (Link::Gamma { .. }, Some(part)) => {
            let kappa = part.compute_scale_posterior(data, context.level)?.0;
            output.add_interval("kappa", "Commensurability κ", kappa);
            output.headline.push(("Median of κ", "{kappa.median:s}"));
            kappa.median
        }
        (Link::SpikeSlab { spike, .. }, _) => {
            output.add_number(
                "spike.weight",
                "Posterior probability of the spike",
                Quantity::probability(posterior.part_weights[0]),
            );
            output.headline.push(("Spike, after", "{spike.weight:%}"));
            spike
        }
        _ => {
            report_update(
                &mut output,
                reference.convolve_with_noise(convert_precision_to_sd(settings.kappa)),
                data,
            );
            output.add_number(
                "link.variance",
                "Commensurate variance, 1/κ",
                Quantity::from_input(1.0 / settings.kappa),
            );
            output.add_number(
                "link.sd",
                "Commensurate SD",
                Quantity::from_input(convert_precision_to_sd(settings.kappa)),
            );
            output.headline[3] = ("Commensurate SD", "{link.sd}");
            output.working = content::WORKING_FIXED_LINK;
            settings.kappa
        }
    };
    Ok((
        Analysis {
            settings,
            data,
            reference,
            link,
            prior,
            posterior,
            interval,
            kappa,
        },
        output,
    ))
}
