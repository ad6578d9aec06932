use super::Settings;
use crate::chart::style::PRIOR;
use crate::figures::rejection_sampling;
use crate::math::Normal;
use crate::panel::PanelOutput;
use crate::screens::Panel;
use crate::screens::posterior::report_posterior;

pub const PANEL: Panel = Panel {
    key: "counting",
    title: "Rejection sampling",
    caption: rejection_sampling::CAPTION,
    controls: &["drawn", "y", "s", "tau"],
    compute_output: |context| {
        let Settings { y, s, mu, tau } = context.scenario.into();
        let (prior, data, mut output) = (
            Normal::new(mu, tau),
            Normal::new(y, s),
            PanelOutput::default(),
        );
        report_posterior(&mut output, context, data, mu, &prior.update(data));
        rejection_sampling::plot_rejection_sampling(
            context,
            &[(1.0, prior, PRIOR)],
            data,
            &mut output,
        )?;
        Ok(output)
    },
};
