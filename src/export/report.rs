//! The printable report.

use super::{EXPORT_SIZE_IN_EMS, compute_nested_output, select_panel};
use crate::Result;
use crate::chart::Surface;
use crate::chart::layout::arrange;
use crate::chart::{Theme, paint};
use crate::panel::page::{Mode, Page, THRESHOLD};
use crate::panel::{Context, Markup, PanelOutput, map_with_progress};
use crate::scenario::param::ParamGroup;
use crate::scenario::{Param, Part, Scenario};
use crate::screens::{Panel, Screen, design};
use crate::text::{escape_html, format_significant};

pub(super) struct Report<'a> {
    pub context: &'a Context<'a>,
    pub screen: &'static Screen,
    pub scenario: Scenario,
    /// A copy of `scenario` with any simulated rows adopted as its data.
    pub data_scenario: Scenario,
    pub panels: Vec<&'static Panel>,
    date: &'a str,
}

/// Renders the report as HTML. `link` reproduces the analysis.
pub fn render_html(
    context: &Context,
    screen: &'static Screen,
    link: &str,
    date: &str,
    import_notes: &str,
) -> Result<String> {
    let mut report = Report {
        date,
        ..Report::new(context, screen, context.scenario, screen.report)
    };
    let mut body = if std::ptr::eq(screen, &design::SCREEN) {
        if design::plan::has_observed_result(context.scenario) {
            report.panels.extend(
                ["result", "tipping"].map(|key| screen.panel(&select_panel(context.scenario, key))),
            );
        }
        report.render_design()?
    } else {
        report.add_customised_panels();
        report.render_body()?
    };
    if !import_notes.is_empty() {
        body += &format!(
            "<h2>How the data were imported</h2><p>{}</p>",
            escape_html(import_notes)
        );
    }
    Ok(body
        + &format!(
            "<h2>To reproduce this</h2><p class=link><a href=\"{0}\">{0}</a></p>",
            escape_html(link)
        ))
}

impl<'a> Report<'a> {
    pub fn new(
        context: &'a Context<'a>,
        screen: &'static Screen,
        scenario: &Scenario,
        panel_keys: &[&str],
    ) -> Self {
        let mut scenario = scenario.clone();
        [Page::hide.name, Page::pin.name, Page::guess.name]
            .iter()
            .for_each(|key| scenario.restore_default(key));
        scenario.set_value(Page::view, Mode::Report);
        let mut data_scenario = scenario.clone();
        data_scenario.adopt_simulated_rows();
        let panels = panel_keys
            .iter()
            .map(|key| screen.panel(&select_panel(&scenario, key)))
            .collect();
        Self {
            context,
            screen,
            scenario,
            data_scenario,
            panels,
            date: "",
        }
    }

    /// Adds the current panel, and any panel that uses a customised parameter not yet reported.
    fn add_customised_panels(&mut self) {
        let screen = self.screen;
        for panel in screen.panels {
            let is_unreported = |param: &Param| {
                [ParamGroup::Prior, ParamGroup::Observed].contains(&param.group)
                    && self.is_used_by_panel(panel, param)
                    && !self.is_reported(param)
                    && screen.is_customised(&self.scenario, param.key)
            };
            let is_needed = panel.key == screen.panel(&self.scenario).key
                || self.scenario.params().any(is_unreported);
            if is_needed && !screen.report.contains(&panel.key) {
                self.panels.push(panel);
            }
        }
    }

    pub fn is_used_by_panel(&self, panel: &Panel, param: &Param) -> bool {
        (param.is_in_use)(&select_panel(&self.scenario, panel.key))
    }

    fn is_reported(&self, param: &Param) -> bool {
        self.panels
            .iter()
            .any(|panel| self.is_used_by_panel(panel, param))
    }

    pub fn compute_outputs(&self) -> Result<Vec<PanelOutput>> {
        map_with_progress(self.panels.len(), &|index| {
            compute_nested_output(
                self.context,
                self.screen,
                &self.scenario,
                self.panels[index].key,
            )
        })
    }

    /// The citation of the data, which is empty for the user's own.
    pub fn describe_data_source(&self) -> &'static str {
        if self.scenario.can_simulate() && self.scenario.row_count() == 0 {
            return "The data are simulated, and illustrative.";
        }
        self.screen
            .find_data_source(&self.scenario)
            .map_or("", |example| {
                if example.source.is_empty() {
                    "The data are illustrative."
                } else {
                    example.source
                }
            })
    }

    pub fn render_title(&self) -> Markup {
        let mut page = Markup::default();
        page.push_html("<h1>Borrowing Lab report: ")
            .push_html(self.screen.title)
            .push_html(concat!(
                "</h1><p>Computed by Borrowing Lab ",
                env!("CARGO_PKG_VERSION"),
                " on "
            ));
        page.push_text(self.date)
            .push_html(". ")
            .push_html(self.describe_data_source())
            .push_html("</p>");
        page
    }

    fn render_body(&self) -> Result<String> {
        let (
            Self {
                screen, scenario, ..
            },
            outputs,
            mut page,
        ) = (self, self.compute_outputs()?, self.render_title());
        self.render_data(&mut page, &outputs[0]);
        page.push_html("<h2>The model and its assumptions</h2>")
            .push_html(screen.about);
        self.render_model_parameters(&mut page, &outputs[0]);
        self.render_settings(&mut page, &|param| {
            ![ParamGroup::Observed, ParamGroup::Display].contains(&param.group)
                || [Page::level.name, THRESHOLD.name].contains(&param.key)
        });
        if let Some(priors) = screen.describe_scaled_priors(scenario) {
            page.push_html("<p>These were scaled from the data: ")
                .push_text(&priors)
                .push_html(".</p>");
        }
        page.push_html("<h2>Warnings</h2>")
            .push_warnings(&outputs[0], scenario);
        if outputs[0].warnings.is_empty() {
            page.push_html(
                "<p>None is raised. That does not show that borrowing is safe: it rests on the assumptions above.</p>",
            );
        }
        Ok(page.to_html()
            + &self.render_figures(&outputs)
            + &self.render_sensitivity(&outputs)?.to_html())
    }

    pub fn render_figures(&self, outputs: &[PanelOutput]) -> String {
        let mut html = String::new();
        for (panel, output) in self.panels.iter().zip(outputs) {
            html += &self.render_figure(panel, output);
            // Panels of one screen share some of their tables.
            for table in Markup::default()
                .push_tables(output)
                .to_html()
                .split_inclusive("</table>")
            {
                if !html.contains(table) {
                    html += table;
                }
            }
        }
        html
    }

    pub fn render_settings(&self, page: &mut Markup, is_included: &dyn Fn(&Param) -> bool) {
        page.push_html("<table tabindex=0>");
        for param in self.scenario.params().filter(|param| {
            is_included(param)
                && self.is_reported(param)
                && !self.scenario.cells(param.key).is_empty()
        }) {
            page.push_html("<tr><th scope=row>")
                .push_text(&self.screen.get_label(param, &self.scenario))
                .push_html(" ")
                .push_html(param.symbol)
                .push_html("<td>")
                .push_text(&param.format_value(&self.scenario, 7));
        }
        page.push_html("</table>");
    }

    /// Renders the observed data beside the posterior estimates.
    fn render_data(&self, page: &mut Markup, output: &PanelOutput) {
        let data_scenario = &self.data_scenario;
        page.push_html("<h2>Raw data beside the main results</h2>");
        self.render_settings(page, &|param| {
            param.group == ParamGroup::Observed && param.column.is_none()
        });
        page.push_html("<dl class=headline>")
            .push_headline(output, data_scenario)
            .push_html("</dl>");
        self.render_rows(page, output, Part::Main);
        self.render_rows(page, output, Part::Secondary);
    }

    pub fn render_rows(&self, page: &mut Markup, output: &PanelOutput, part: Part) {
        let (data_scenario, first_rows) =
            (&self.data_scenario, self.data_scenario.list_first_rows());
        let columns: Vec<&Param> = data_scenario
            .list_nonempty_columns(part)
            .filter(|param| param.group == ParamGroup::Observed)
            .collect();
        if columns.is_empty() {
            return;
        }
        let format_readout_name = |row: usize, result: &str| {
            format!(
                "{}.{}.{result}",
                self.screen.row_results.unwrap_or_default(),
                row + 1
            )
        };
        let suffix_sets = [
            ["clearance.median", "clearance.lower", "clearance.upper"],
            ["ec50.median", "ec50.lower", "ec50.upper"],
            ["rate.mean", "rate.lower", "rate.upper"],
            ["rate.median", "rate.lower", "rate.upper"],
            ["mean", "lower", "upper"],
        ];
        let results = suffix_sets.into_iter().find(|suffixes| {
            part == Part::Main
                && output
                    .lookup(data_scenario, &format_readout_name(0, suffixes[0]))
                    .is_some()
        });
        page.push_html("<table tabindex=0><tr>");
        columns
            .iter()
            .for_each(|param| _ = page.push_html("<th scope=col>").push_html(param.label));
        if let Some([centre, ..]) = results {
            page.push_html("<th scope=col>Posterior ")
                .push_html(centre.rsplit('.').next().unwrap_or(centre))
                .push_html(if centre.starts_with("ec50") {
                    " of EC50"
                } else {
                    ""
                })
                .push_html("<th scope=col>Lower limit<th scope=col>Upper limit");
        }
        for row in 0..data_scenario.count_rows(part) {
            page.push_html("<tr>");
            columns.iter().for_each(|param| {
                _ = page
                    .push_html("<td>")
                    .push_text(&param.format_cell(&data_scenario.cells(param.key)[row], 7))
            });
            let unit_index = first_rows.binary_search(&row).ok();
            for name in results
                .iter()
                .flatten()
                .filter_map(|result| Some(format_readout_name(unit_index?, result)))
            {
                output
                    .lookup(data_scenario, &name)
                    .into_iter()
                    .for_each(|quantity| _ = page.push_html("<td>").push_readout(&name, quantity));
            }
        }
        page.push_html("</table>");
    }

    /// Renders each parameter of a structural model with its prior and its posterior.
    fn render_model_parameters(&self, page: &mut Markup, output: &PanelOutput) {
        if self.screen.model_parameters.is_empty() {
            return;
        }
        page.push_html("<table tabindex=0><tr><th scope=col>Parameter<th scope=col>Between subjects<th scope=col>Prior<th scope=col>Posterior");
        for parameter in self
            .screen
            .model_parameters
            .iter()
            .filter(|parameter| parameter.is_in_use(&self.scenario))
        {
            page.push_html("<tr><th scope=row>")
                .push_html(parameter.label)
                .push_html("<td>")
                .push_text(&parameter.describe_variation(&self.scenario))
                .push_html("<td>");
            match output
                .parameters
                .iter()
                .find(|fitted| fitted.name == parameter.name)
            {
                Some(fitted) => page
                    .push_text(&fitted.describe_prior())
                    .push_html("<td>")
                    .push_text(&fitted.describe_posterior())
                    .push_html(if fitted.is_weakly_informed() {
                        ". The data hardly inform it"
                    } else {
                        ""
                    }),
                None => page
                    .push_html("Known<td>")
                    .push_text(&format_significant(self.scenario.get(parameter.value), 7)),
            };
        }
        page.push_html("</table>");
    }

    fn render_figure(&self, panel: &Panel, output: &PanelOutput) -> String {
        let theme = Theme {
            em: 14.0,
            dark: false,
        };
        let size = (
            EXPORT_SIZE_IN_EMS.0 * theme.em,
            EXPORT_SIZE_IN_EMS.1 * theme.em,
        );
        let layout = arrange(
            &output.plots,
            Surface::new(size.0, size.1, theme).rect,
            theme,
        );
        let scene = layout.build_scene(&output.plots, theme, &|_| false);
        let mut heading = Markup::default();
        heading
            .push_html("<figure><h2>")
            .push_html(panel.title)
            .push_html("</h2><p><b>")
            .fill(output.sentence, output, &self.scenario);
        heading
            .push_html(".</b> ")
            .fill(panel.get_static_caption(), output, &self.scenario)
            .push_html("</p>");
        heading.to_html()
            + &paint::render_svg(&[layout.backdrop, scene.shapes].concat(), size, theme)
            + "</figure>"
    }
}
