//! The report of a trial design, for a sponsor or a regulator.

use super::report::Report;
use crate::Result;
use crate::panel::Markup;
use crate::scenario::Part;
use crate::scenario::param::ParamGroup;
use crate::screens::cohorts;
use crate::screens::design::{self, plan};

impl Report<'_> {
    pub(super) fn render_design(&self) -> Result<String> {
        let (scenario, outputs, mut page) =
            (&self.scenario, self.compute_outputs()?, self.render_title());
        self.render_source_studies(&mut page)?;
        for (heading, paragraph) in plan::describe_plan(scenario)? {
            page.push_html("<h2>")
                .push_html(heading)
                .push_html("</h2><p>")
                .push_text(&paragraph)
                .push_html("</p>");
        }
        outputs
            .iter()
            .for_each(|output| _ = page.push_warnings(output, scenario));
        let html = page.to_html() + &self.render_figures(&outputs);

        let mut page = Markup::default();
        page.push_html("<h2>Sensitivity to the analysis prior</h2><p>Each row keeps the decision rule, and changes one assumption.</p>");
        self.render_variants(
            &mut page,
            self.panels[0],
            &outputs[0],
            plan::list_sensitivity_variants(scenario)?,
        )?;
        let code_format = &design::SCREEN.files[0];
        page.push_html("<h2>R code</h2>");
        match (code_format.write)(scenario) {
            Some(code) => code
                .lines()
                .fold(page.push_html("<pre tabindex=0>"), |page, line| {
                    page.push_text(line).push_html("\n")
                })
                .push_html("</pre>"),
            None => page
                .push_html("<p>")
                .push_html(code_format.unavailable_message)
                .push_html("</p>"),
        };
        Ok(html + &page.to_html())
    }

    /// Renders the studies and the hierarchical model that a transfer from Cohorts recorded.
    fn render_source_studies(&self, page: &mut Markup) -> Result<()> {
        let query = self.scenario.get(design::Settings::source);
        let (scenario, errors) = cohorts::SCREEN.open(&query);
        if query.is_empty() || !errors.is_empty() {
            return Ok(());
        }
        let source = Report::new(self.context, &cohorts::SCREEN, &scenario, &["estimates"]);
        page.push_html("<h2>Historical data</h2><p>The historical prior is a mixture that approximates the meta-analytic predictive (MAP) prior from these studies. ");
        page.push_html(source.describe_data_source())
            .push_html("</p>");
        source.render_rows(page, &source.compute_outputs()?[0], Part::Main);
        page.push_html("<p>The hierarchical model had these priors for the mean μ and the between-study SD τ.</p>");
        source.render_settings(page, &|param| param.group == ParamGroup::Prior);
        Ok(())
    }
}
