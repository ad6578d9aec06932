//! The forest plot of one parameter.

use super::analysis::{Analysis, analyse, get_axis_title, to_natural};
use super::settings::MODEL_PARAMETERS;
use crate::Result;
use crate::chart::style::{CENTRE, PRIOR};
use crate::figures::forest::{Forest, ForestRow};
use crate::figures::rows::Row;
use crate::model::mixed_effects::Estimand;
use crate::model::pathway::{E0, HILL, SubjectViews};
use crate::panel::{Context, PanelOutput, Quantity, Scale};
use crate::screens::Panel;
use crate::text::format_significant;

pub const PANEL: Panel = Panel {
    key: "estimates",
    title: "Estimates",
    caption: "Each subject’s {shown.name} from its own likelihood, at the shared parameters’ medians, and after partial pooling.{weakly_informed}",
    controls: &["parameter", "top_exposure", "count", "slope_sd", "samples"],
    compute_output: |context| analyse(context, complete_output),
};

/// A subject's likelihood is searched within this distance of its posterior median, on the log scale.
const SEARCH_RADIUS: f64 = 4.0;

fn report_subjects(context: &Context, analysis: &Analysis, output: &mut PanelOutput) -> Result<()> {
    const TABLE_HEADERS: [[&str; 4]; HILL] = [
        ["Clearance", "Median", "Lower limit", "Upper limit"],
        ["EC50", "Median", "Lower limit", "Upper limit"],
        ["Emax", "Median", "Lower limit", "Upper limit"],
        ["Baseline E0", "Median", "Lower limit", "Upper limit"],
    ];
    for (parameter, (row, head)) in MODEL_PARAMETERS
        .iter()
        .zip(&TABLE_HEADERS)
        .enumerate()
        .filter(|(_, (row, _))| row.is_in_use(context.scenario))
    {
        for (subject, name) in analysis.study.names.iter().enumerate() {
            let interval = analysis.compute_interval(
                context,
                Estimand::Subject { subject, parameter },
                parameter,
            )?;
            output.add_interval_row(
                head,
                &format!("subject.{}.{}", subject + 1, row.name),
                name,
                interval,
            );
        }
        output.add_interval_row(
            head,
            &["new.", row.name].concat(),
            "New subject",
            analysis.compute_interval(context, Estimand::NewSubject(parameter), parameter)?,
        );
    }
    Ok(())
}

/// The typical value, for each group if the covariate has two values and acts on `parameter`.
fn list_typical_rows(context: &Context, analysis: &Analysis, parameter: usize) -> Result<Vec<Row>> {
    let (style, levels) = (CENTRE.named("Typical"), analysis.study.list_x_levels());
    if analysis.structure.covariate_target != Some(parameter) || levels.len() != 2 {
        return Ok(vec![Row::new(
            "Typical",
            style,
            analysis.compute_interval(context, Estimand::Mean(parameter), parameter)?,
        )]);
    }
    let create_row = |(x, simulated_name): (f64, &str)| {
        let name = if analysis.study.truths.is_some() {
            simulated_name.into()
        } else {
            format!("Typical, x = {}", format_significant(x, 3))
        };
        let interval = analysis
            .create_virtual_population(x)?
            .estimate_typical_value(parameter, context.level);
        Ok(Row::new(
            &name,
            style,
            interval.map(|value| to_natural(parameter, value)),
        ))
    };
    levels
        .into_iter()
        .zip(["Typical adult", "Typical child"])
        .map(create_row)
        .collect()
}

fn complete_output(context: &Context, analysis: &Analysis, output: &mut PanelOutput) -> Result<()> {
    if context.is_variant {
        return Ok(());
    }
    report_subjects(context, analysis, output)?;
    let (study, parameter) = (&analysis.study, analysis.get_shown_parameter(context));
    let radius = if parameter == E0 {
        2.0 * analysis.settings.emax
    } else {
        SEARCH_RADIUS
    };
    let views = std::cell::RefCell::new(SubjectViews::new(&analysis.fit.posterior));
    let unpooled = context.memoize_each("unpooled", study.names.len(), &|subject| {
        let centre = analysis.medians[subject][parameter];
        views.borrow_mut().compute_likelihood_interval(
            subject,
            parameter,
            (centre - radius, centre + radius),
            context.level,
        )
    })?;
    let create_row = |subject: usize| {
        Ok(ForestRow {
            name: [
                &*study.names[subject],
                if unpooled[subject].is_some() {
                    ""
                } else {
                    " (no estimate)"
                },
            ]
            .concat(),
            own: unpooled[subject].map(|interval| {
                interval.map(|value| {
                    if value.is_finite() || parameter == E0 {
                        to_natural(parameter, value)
                    } else {
                        value.exp()
                    }
                })
            }),
            shrunken: analysis.compute_interval(
                context,
                Estimand::Subject { subject, parameter },
                parameter,
            )?,
            truth: study
                .truths
                .as_ref()
                .map(|truths| to_natural(parameter, truths[subject][parameter])),
            exchangeable: None,
            per_unit: 1.0,
        })
    };
    let mut population = list_typical_rows(context, analysis, parameter)?;
    population.push(Row::new(
        "New subject",
        PRIOR.named("New"),
        analysis.compute_interval(context, Estimand::NewSubject(parameter), parameter)?,
    ));
    let forest = Forest {
        units: (0..study.names.len())
            .map(create_row)
            .collect::<Result<_>>()?,
        selected: Some(analysis.selected),
        population,
        drag: None,
        is_sampled: true,
    };
    let scale = if parameter == E0 {
        Scale::Plain
    } else {
        Scale::LogMultiple(1.0)
    };
    output.plots = forest.create_plots(&Context {
        ratios: false,
        ..context.with_scale(scale, Some(get_axis_title(parameter)))
    });
    let row = &MODEL_PARAMETERS[parameter];
    output.add_readout(
        "shown.name",
        Quantity::from_text(["clearance", "EC50", "Emax", "E0"][parameter]),
    );
    output.add_alias("shown_new", &["new.", row.name].concat());
    output.sentence = if analysis.is_varying(parameter) {
        "A new subject’s {shown.name} should lie between {shown_new.lower} and {shown_new.upper}"
    } else {
        "The model takes {shown.name} not to vary by subject, so the subjects are pooled completely"
    };
    Ok(())
}
