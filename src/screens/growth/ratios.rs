use super::{Rule, Settings, analyse};
use crate::Result;
use crate::chart::style::GUIDE;
use crate::chart::{Axis, Mark, MarkStyle, Plot, Span};
use crate::figures::forest::{POSTERIOR_STYLE, UNPOOLED_STYLE};
use crate::figures::hierarchy::FittedHierarchy;
use crate::figures::rows;
use crate::math::argsort;
use crate::panel::{Context, PanelOutput, Quantity};
use crate::screens::Panel;

pub const PANEL: Panel = Panel {
    key: "ratios",
    title: "Ratios",
    caption: "What each rule leaves unexplained, with the cohorts from youngest to oldest. The band is their mean μ ± τ.",
    controls: &["rule", "exponent", "tau_scale"],
    compute_output: |context| analyse(context, complete_output),
};

/// With more cohorts than this, the shrinkage arrows would overlap and are omitted.
const MAX_ARROWS: usize = 30;

fn complete_output(
    context: &Context,
    settings: &Settings,
    selected: &FittedHierarchy,
    output: &mut PanelOutput,
) -> Result<()> {
    let order = argsort(&settings.postmenstrual_ages());
    let y = context.get_or_fit_span("ratio", &|| {
        let log_ratios: Vec<f64> = Rule::ALL
            .iter()
            .flat_map(|&rule| settings.compute_log_ratios(rule))
            .chain([-0.2, 0.2])
            .collect();
        let data_span = Span::from_values(&log_ratios);
        Span::log(data_span.at(-0.22).exp(), data_span.at(1.45).exp())
    });
    let mut plot = Plot::new(
        Axis::without_ticks(Span::new(0.0, 3.0)),
        Axis::new(y, "Clearance over what the rule expects (log scale)"),
    );
    plot.add_segment(GUIDE.hairline(), (0.0, 1.0), (3.0, 1.0));
    let legend = super::legend::create_name_legend(context, settings, &order);
    let to_ratio = |log_ratio: f64| log_ratio.clamp(-200.0, 200.0).exp();
    for (&rule, left) in Rule::ALL.iter().zip([0.0, 1.0, 2.0]) {
        let is_selected = rule == settings.rule;
        let fit = if is_selected {
            selected.fit.clone()
        } else {
            context.memoize_derived(rule.key(), &|| settings.create_model(rule)?.fit())?
        };
        let means =
            context.memoize_each(&["means ", rule.key()].concat(), order.len(), &|row| {
                Ok(fit.cohort(row)?.mean())
            })?;
        let (tau, centre) = (
            if is_selected {
                selected.tau
            } else {
                fit.tau(context.level)
            },
            fit.mu()?.mean(),
        );
        output.add_interval(
            &["tau.", rule.key()].concat(),
            &["τ under “", rule.get_style().name, "”"].concat(),
            tau,
        );
        if context.is_hidden(rule.get_style()) {
            continue;
        }
        if is_selected {
            plot.add_rectangle(GUIDE, (left + 0.01, y.low), (left + 0.99, y.high), 0.07);
        }
        plot.add_rectangle(
            rule.get_style(),
            (left + 0.05, to_ratio(centre - tau.median)),
            (left + 0.95, to_ratio(centre + tau.median)),
            0.25,
        );
        let tau_label = [
            "τ = ",
            &Quantity::positive(tau.median).apply_modifier("s").format(),
        ]
        .concat();
        for (height, text) in [
            (0.945, rule.get_style().name),
            (
                0.945 - 1.25 / (context.size_in_ems.1 - 4.0).max(6.0),
                &tau_label,
            ),
        ] {
            plot.add(
                rule.get_style(),
                Mark::Text((left + 0.5, y.at(height)), text.into()),
            );
        }
        let (ratios, weight) = (
            settings.compute_log_ratios(rule),
            (6.0 / order.len() as f32).min(if context.is_wide() { 0.9 } else { 0.55 }),
        );
        for (rank, &row) in order.iter().enumerate() {
            let x = left + 0.08 + 0.84 * (rank as f64 + 0.5) / order.len() as f64;
            let (unpooled, posterior) = ((x, to_ratio(ratios[row])), (x, to_ratio(means[row])));
            if order.len() <= MAX_ARROWS && !context.is_hidden(POSTERIOR_STYLE) {
                plot.add(
                    MarkStyle {
                        key: UNPOOLED_STYLE.key,
                        ..GUIDE.hairline()
                    },
                    Mark::Arrow(unpooled, posterior),
                );
            }
            if legend.is_some() {
                plot.add(GUIDE, Mark::Text((x, y.at(0.04)), (rank + 1).to_string()));
            }
            plot.add_dot(
                MarkStyle {
                    weight,
                    ..UNPOOLED_STYLE
                },
                unpooled,
            );
            plot.add_dot(
                MarkStyle {
                    weight: 0.8 * weight,
                    ..POSTERIOR_STYLE
                },
                posterior,
            );
        }
    }
    let mut symbol_legend = Plot::strip(Span::new(0.0, 1.0), 1.3);
    rows::draw_legend(
        &mut symbol_legend,
        0.8 * context.size_in_ems.0,
        &[UNPOOLED_STYLE, POSTERIOR_STYLE],
    );
    output.plots = [plot]
        .into_iter()
        .chain(legend)
        .chain([symbol_legend])
        .collect();
    output.sentence =
        "Once {rule.words} {rule.verb} accounted for, cohorts differ by τ = {tau.median:s}";
    output.add_readout(
        "rule.verb",
        Quantity::from_text(if settings.rule == Rule::Maturation {
            "are"
        } else {
            "is"
        }),
    );
    Ok(())
}
