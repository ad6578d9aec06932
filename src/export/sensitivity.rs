//! The report's sensitivity analysis.

use super::compute_nested_output;
use super::report::Report;
use crate::Result;
use crate::panel::{Context, Markup, PanelOutput, map_with_progress};
use crate::scenario::param::{ParamGroup, SliderScale};
use crate::scenario::{Cell, Domain, Param, Scenario};
use crate::screens::Panel;
use crate::text::format_significant;

impl Report<'_> {
    /// Returns labelled variants of `data_scenario` in which `param`, an assumed scale or
    /// probability, is halved and doubled. For a probability, the odds are scaled.
    fn list_variants(&self, param: &Param) -> Vec<(String, Scenario)> {
        let is_scale = |domain: &Domain| {
            domain.min >= 0.0 && domain.slider_scale != SliderScale::None && !domain.is_integer
        };
        let Some(domain) = param.domain().filter(is_scale).filter(|_| {
            [ParamGroup::Prior, ParamGroup::ModelConstant].contains(&param.group)
                && param.key != "share"
        }) else {
            return Vec::new();
        };
        let create_variant = |factor: f64| {
            let scale_value = |value: f64| {
                factor * value
                    / if domain == Domain::PROBABILITY {
                        1.0 - value + factor * value
                    } else {
                        1.0
                    }
            };
            let cells: Vec<Cell> = self
                .data_scenario
                .cells(param.key)
                .iter()
                .map(|cell| Cell::Number(domain.clamp(scale_value(cell.number()))))
                .collect();
            let values: Vec<String> = cells
                .iter()
                .map(|cell| format_significant(cell.number(), 3))
                .collect();
            let mut changed = self.data_scenario.clone();
            changed.set(param.key, cells);
            let is_valid_variant =
                changed != self.data_scenario && (changed.schema.conflict)(&changed).is_none();
            is_valid_variant.then(|| {
                (
                    [
                        &self.screen.get_label(param, &self.scenario),
                        " at ",
                        &values.join("; "),
                    ]
                    .concat(),
                    changed,
                )
            })
        };
        [0.5, 2.0].into_iter().filter_map(create_variant).collect()
    }

    /// Renders the sensitivity analysis. Each assumption is varied on the first panel that uses it,
    /// and that panel's headline results are tabulated.
    pub fn render_sensitivity(&self, outputs: &[PanelOutput]) -> Result<Markup> {
        let mut page = Markup::default();
        page.push_html("<h2>Sensitivity to each assumption</h2>");
        if outputs[0].is_sampled {
            page.push_html("<p>These rows come from shorter runs of the sampler, so small differences between them are noise.</p>");
        }

        for (index, panel) in self.panels.iter().enumerate() {
            let is_first_use = |param: &&Param| {
                self.panels
                    .iter()
                    .position(|panel| self.is_used_by_panel(panel, param))
                    == Some(index)
            };
            let variants: Vec<_> = self
                .scenario
                .params()
                .filter(is_first_use)
                .flat_map(|param| self.list_variants(param))
                .collect();
            if !variants.is_empty() {
                self.render_variants(&mut page, panel, &outputs[index], variants)?;
            }
        }
        Ok(page)
    }

    /// Tabulates the headline of `panel` for the report's scenario and for each of `variants`.
    pub fn render_variants(
        &self,
        page: &mut Markup,
        panel: &Panel,
        baseline: &PanelOutput,
        variants: Vec<(String, Scenario)>,
    ) -> Result<()> {
        let variant_context = Context {
            is_variant: true,
            ..*self.context
        };
        let rows = [
            vec![("Nothing".to_string(), self.data_scenario.clone())],
            variants,
        ]
        .concat();
        let values = map_with_progress(rows.len(), &|row| {
            let changed = &rows[row].1;
            let output = compute_nested_output(&variant_context, self.screen, changed, panel.key)?;
            Ok(baseline
                .headline
                .iter()
                .map(|(_, value)| Markup::from_template(value, &output, changed).to_plain())
                .collect::<Vec<_>>())
        })?;
        page.push_html("<table tabindex=0><tr><th scope=col>Changed");
        baseline.headline.iter().for_each(|(label, _)| {
            _ = page
                .push_html("<th scope=col>")
                .fill(label, baseline, &self.scenario)
        });
        for ((name, _), values) in rows.iter().zip(values) {
            page.push_html("<tr><th scope=row>").push_text(name);
            values
                .iter()
                .for_each(|value| _ = page.push_html("<td>").push_text(value));
        }
        page.push_html("</table>");
        Ok(())
    }
}
