//! Clearance's joint fit as the page uses it: imports, migrations, the parameter table and refinement.

use borrowing_lab::math::{Level, Normal};
use borrowing_lab::model::ScalePrior;
use borrowing_lab::model::mixed_effects::{
    MixedEffectsModel, Observation, Priors, StructuralModel,
};
use borrowing_lab_page::panel::{Markup, PanelOutput};
use borrowing_lab_page::screens::mixed_effects::{RefinedFit, warn_if_inaccurate};
use borrowing_lab_page::state::AppState;

use crate::dosing_files::import_dosing_file;
use crate::support::*;

const SPARSE_TABLE: &str = "ID,TIME,DOSE,DV,ROUTE\n1,1,100,3.1,IV\n1,6,100,1.2,IV\n2,1,100,2.4,IV\n2,6,100,1.5,IV\n3,1,100,3.9,IV\n3,6,100,0.7,IV\n4,1,100,2.8,IV\n4,6,100,1.1,IV\n";
const SPARSE_LINK: &str = "#/clearance?panel=estimates&id=1&id=1&id=2&id=2&id=3&id=3&id=4&id=4&time=1&time=6&time=1&time=6&time=1&time=6&time=1&time=6\
    &conc=3.1&conc=1.2&conc=2.4&conc=1.5&conc=3.9&conc=0.7&conc=2.8&conc=1.1";

fn get_uncertainties(state: &AppState) -> [f64; 3] {
    ["volume_sd", "volume_omega_scale", "sigma_sd"].map(|key| get_value(&state.scenario, key))
}

fn list_weakly_informed(state: &AppState) -> Vec<&'static str> {
    let parameters = draw(state).output.parameters.into_iter();
    parameters
        .filter(|parameter| parameter.is_weakly_informed())
        .map(|parameter| parameter.name)
        .collect()
}

fn set_treatment(state: &mut AppState, name: &str, treatment: &str) {
    let parameter = state
        .screen
        .model_parameters
        .iter()
        .find(|parameter| parameter.name == name);
    state.set_treatment(parameter.unwrap(), treatment);
}

#[test]
fn an_import_makes_every_constant_uncertain_unless_it_was_typed() {
    let state = import_table("#/clearance", SPARSE_TABLE);
    assert_eq!(get_uncertainties(&state), [1.0, 0.5, 0.7]);
    assert_eq!(
        ["sigma", "s0"].map(|key| get_value::<f64>(&state.scenario, key)),
        [0.2, 1.0]
    );
    assert_close(get_value(&state.scenario, "volume"), 27.0, 3.0);

    let mut state = open_link("#/clearance");
    enter_value(&mut state, "sigma", 0, "0.1");
    state.import(SPARSE_TABLE);
    assert_eq!(get_uncertainties(&state), [1.0, 0.5, 0.0]);
    assert_close(get_number(&state, "mu.sigma.upper"), 0.1, 1e-12);
    // A typed prior median stays a prior median.
    enter_value(&mut state, "volume", 0, "50");
    state.import(&SPARSE_TABLE.replace("3.1", "3.2"));
    assert_eq!(
        (
            get_value(&state.scenario, "volume"),
            get_uncertainties(&state)
        ),
        (50.0, [1.0, 0.5, 0.0])
    );
}

#[test]
fn estimates_that_an_earlier_version_stored_become_uncertain() {
    let open_with = |settings: &str| {
        open_link(&format!(
            "{SPARSE_LINK}&volume=26&omega_v=0.1&sigma=0.02&{settings}"
        ))
    };
    let imported_lab = import_table("#/clearance?panel=estimates", SPARSE_TABLE);
    for settings in [
        "auto=theta_ref,volume,omega_v,sigma,route,ka",
        "estimate=due",
        "estimate=due&own=sigma",
    ] {
        let state = open_with(settings);
        assert_eq!(
            get_number(&state, "subject.1.clearance.lower"),
            get_number(&imported_lab, "subject.1.clearance.lower"),
            "{settings}"
        );
        assert!(
            open_link(&state.link()).scenario == state.scenario
                && !state.link().contains("estimate=")
        );
    }
    for settings in [
        "auto=volume,omega_v&own=sigma",
        "estimate=rest&own=sigma",
        "auto=volume,omega_v,sigma&sigma_sd=0",
    ] {
        let state = open_with(settings);
        assert_eq!(
            (
                get_uncertainties(&state),
                get_value(&state.scenario, "sigma")
            ),
            ([1.0, 0.5, 0.0], 0.02),
            "{settings}"
        );
    }
    assert_eq!(get_uncertainties(&open_with("s0=1")), [0.0; 3]);
    assert_eq!(
        get_uncertainties(&open_link("#/clearance?example=phenobarbital&volume=3")),
        [0.0, 0.5, 0.7]
    );
}

#[test]
fn a_known_volume_identifies_clearance_from_one_sample() {
    // 100 mg in 50 L, cleared at 5 L/h.
    let rows = [-0.1, -0.05, 0.0, 0.05, 0.1f64]
        .iter()
        .zip(1..)
        .map(|(noise, id)| format!("{id},12,100,{}\n", 2.0 * (noise - 1.2).exp()));
    let mut state = import_table(
        "#/clearance?panel=estimates",
        &format!("ID,TIME,DOSE,DV\n{}", rows.collect::<String>()),
    );
    let get_width =
        |state: &AppState| get_number(state, "mu.upper") - get_number(state, "mu.lower");
    let uncertain_width = get_width(&state);
    set_treatment(&mut state, "volume", "known");
    enter_value(&mut state, "volume", 0, "50");
    assert_eq!(get_uncertainties(&state), [0.0, 0.0, 0.7]);
    assert_close(get_number(&state, "typical"), 5.0, 0.1);
    assert!(get_width(&state) < 0.5 * uncertain_width);
    set_treatment(&mut state, "volume", "shared");
    assert_eq!(get_uncertainties(&state), [1.0, 0.0, 0.7]);
    state.undo();
    assert_eq!(get_uncertainties(&state), [0.0, 0.0, 0.7]);
}

#[test]
fn treating_the_estimates_as_known_narrows_the_intervals() {
    let mut state = import_table("#/clearance?panel=estimates", SPARSE_TABLE);
    let joint_lower = get_number(&state, "subject.2.clearance.lower");
    enter_value(&mut state, "plug_in", 0, "on");
    assert!(
        get_number(&state, "plug_in.width") < 0.95,
        "{}",
        get_sentence(&state)
    );
    assert!(get_number(&state, "subject.2.clearance.lower") > joint_lower);
    enter_value(&mut state, "plug_in", 0, "off");
    assert_eq!(get_number(&state, "subject.2.clearance.lower"), joint_lower);
}

#[test]
fn provisional_drawings_end_in_the_final_result_on_every_panel() {
    for panel in open_link("#/clearance").screen.panels {
        let create_state =
            || import_table(&format!("#/clearance?panel={}", panel.key), SPARSE_TABLE);
        let (state, mut provisional_count) = (create_state(), 0);
        let last = loop {
            match state
                .create_renderer()
                .draw(create_projector_surface(), true)
                .unwrap()
            {
                figure if figure.is_provisional => provisional_count += 1,
                figure => break figure,
            }
        };
        assert!(provisional_count > 0, "{}", panel.key);
        assert_eq!(
            last.output.readouts,
            draw(&create_state()).output.readouts,
            "{}",
            panel.key
        );
    }
}

#[test]
fn leaving_a_subject_out_matches_the_fit_without_its_rows() {
    let state = import_table("#/clearance?panel=leave-one-out", SPARSE_TABLE);
    let mut without_third = open_link(&state.link());
    without_third.remove_row(5);
    without_third.remove_row(4);
    without_third.show_panel("estimates");
    let ratio = get_number(&state, "without.3.target")
        / get_number(&without_third, "subject.1.clearance.median");
    assert_close(
        ratio.ln(),
        0.0,
        0.1 * get_number(&without_third, "subject.1.sd"),
    );
}

#[test]
fn the_priors_raise_their_warnings_under_the_joint_fit() {
    let list_warnings = |settings: &str| {
        list_warning_ids(&open_link(&format!(
            "#/clearance?count=12&samples=5&volume_sd=1&sigma_sd=0.7&{settings}"
        )))
    };
    assert_eq!(list_warnings("omega=0.3"), [""; 0]);
    assert!(list_warnings("omega=0.6&omega_scale=0.05").contains(&"tau-boundary"));
    assert!(list_warnings("m0=2&s0=0.1").contains(&"mu-conflict"));
}

#[test]
fn concentrations_in_the_wrong_unit_are_a_misfit_although_sigma_absorbs_them() {
    let link = format!("{SPARSE_LINK}&volume=40000&volume_sd=0.2&sigma_sd=0.7");
    assert!(list_warning_ids(&open_link(&link)).contains(&"misfit"));
}

/// A model whose predictions are noise, to which no proposal can adapt.
struct Oscillating([Observation; 1]);

impl StructuralModel<1> for Oscillating {
    const PARAMETER_NAMES: [&str; 1] = ["phase"];

    fn get_observations(&self) -> &[Observation] {
        &self.0
    }

    fn predict(&self, [phase]: &[f64; 1], predictions: &mut [f64]) {
        predictions[0] = (1e14 * phase).sin();
    }
}

#[test]
fn a_fit_that_misses_its_accuracy_says_so_and_names_the_parameter() {
    let priors = Priors {
        means: [Normal::new(0.0, 1.0)],
        omegas: [ScalePrior::Fixed(0.0)],
        ln_sigmas: vec![Normal::new(-9.0, 0.0)],
    };
    let model = MixedEffectsModel::new(vec![Oscillating([Observation::new(0.3)])], priors).unwrap();
    let (fit, mut output) = (
        RefinedFit {
            posterior: model.fit(Level::USUAL).unwrap(),
            is_final: true,
        },
        PanelOutput::default(),
    );
    warn_if_inaccurate(&fit, &mut output);
    assert_eq!(output.warnings[0].id, "inaccurate-fit");
    let sentence =
        Markup::from_template(output.sentence, &output, &open_link("#/clearance").scenario)
            .to_plain();
    assert_eq!(
        sentence,
        "These numbers are approximate: the fit did not converge for phase"
    );
}

#[test]
fn readouts_show_no_more_digits_than_the_fit_supports() {
    let state = import_table("#/clearance?panel=estimates", SPARSE_TABLE);
    for name in [
        "mu.volume.median",
        "subject.1.clearance.upper",
        "omega.mean",
        "mu.sigma.lower",
    ] {
        let text = get_readout(&state, name).format();
        assert!(
            text.replace('.', "").trim_start_matches('0').len() <= 3,
            "{name}: {text}"
        );
    }
}

/// Four subjects whose samples all come after the absorption.
fn import_late_samples(route: &str, first_dose: f64) -> AppState {
    let rows = (1..=4).map(|id| {
        let dose = if id == 1 { first_dose } else { 300.0 };
        let format_sample = |time: f64, noise: f64| {
            format!(
                "{id},{time},.,{},{route}",
                10.0 * (noise - (0.1 + 0.01 * f64::from(id)) * time).exp()
            )
        };
        format!(
            "{id},0,{dose},.,{route} {} {} {}",
            format_sample(4.0, 0.05),
            format_sample(12.0, -0.08),
            format_sample(24.0, 0.04)
        )
    });
    import_dosing_file(&format!(
        "ID,TIME,AMT,DV,ROUTE {}",
        rows.collect::<Vec<_>>().join(" ")
    ))
}

#[test]
fn a_stated_route_is_kept_and_late_samples_leave_ka_to_its_prior() {
    for (route, expected) in [("PO", "oral"), ("IV", "iv"), ("1", "iv")] {
        assert_eq!(
            &*import_late_samples(route, 300.0).scenario.cells("route")[0].text(),
            expected
        );
    }
    assert!(list_weakly_informed(&import_late_samples("PO", 300.0)).contains(&"ka"));
}

#[test]
fn a_corrected_dose_gives_what_the_clean_file_gives() {
    let (clean, mut state) = (
        import_late_samples("IV", 300.0),
        import_late_samples("IV", 30.0),
    );
    enter_value(&mut state, "given_amount", 0, "300");
    assert_close(
        get_number(&state, "typical") / get_number(&clean, "typical"),
        1.0,
        0.03,
    );
    state.confirm_import();
    assert!(
        state
            .messages
            .notice
            .contains("Undo brings back your edits"),
        "{}",
        state.messages.notice
    );
}

#[test]
fn the_report_states_each_prior_and_what_is_known() {
    let mut state = import_table("#/clearance", SPARSE_TABLE);
    set_treatment(&mut state, "sigma", "known");
    let report = export_report(&state, "");
    for text in [
        "Volume, L<td>Varies, with ω half-normal of scale 0.5<td>Log-normal, with median 27 and log SD 1<td>",
        "Residual error σ<td>The same for all subjects<td>Known<td>0.2",
        "Prior median of volume in L at 54",
        "shorter runs of the sampler",
    ] {
        assert!(report.contains(text), "{text}");
    }
}
