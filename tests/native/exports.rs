//! SVG, CSV, R code, the report and the QR code.

use std::process::Command;

use borrowing_lab_page::export::{qr, r_code};
use borrowing_lab_page::screens::SCREENS;
use borrowing_lab_page::state::AppState;

use crate::support::*;

const INJECTION_TEXT: &str = "=\"<b>\\\n'é&";

fn open_with_injected_text() -> AppState {
    let mut state = open_link("#/cohorts?tau_prior=fixed");
    assert!(
        state.enter_text(get_control(&state, "label", 0), INJECTION_TEXT)
            && state.enter_text(get_control(&state, "axis", 0), INJECTION_TEXT)
    );
    state
}

fn run_r(name: &str, script: &str) -> String {
    let path = format!("{}/{name}.R", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&path, script).unwrap();
    let output = Command::new("Rscript")
        .arg(&path)
        .output()
        .expect("Rscript, which `make test` installs");
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{script}\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8_lossy(&output.stdout).into()
}

#[test]
fn the_generated_r_script_reproduces_the_readouts() {
    for link in [
        "#/shrinkage?level=0.8",
        "#/shrinkage?tau=0",
        "#/commensurate?ref_se=0.1",
        "#/mixture?ref=0&ref=0.4&share=3&share=1&ref_se=0.1",
        "#/mixture?weak_mean=0.5&y=40",
        "#/compare",
        "#/cohorts?tau_prior=fixed&tau_scale=0.2&w=0.6&target=2",
        "#/cohorts?tau_prior=fixed&trend=on&mu_prior=flat",
        "#/cohorts?tau_prior=fixed&trend=on&mu_prior=fixed&mu_mean=0.1",
        "#/cohorts?tau_prior=fixed&mu_prior=fixed&est=1&se=1",
        "#/subjects?panel=estimates&omega_prior=fixed",
    ] {
        let state = open_link(link);
        let stdout = run_r(
            "numbers",
            &r_code::generate_script(state.screen, &state.scenario).unwrap(),
        );
        let results: Vec<_> = stdout
            .lines()
            .filter(|line| !line.starts_with('#'))
            .filter_map(|line| line.split_once(' '))
            .collect();
        assert!(results.len() >= 5, "{stdout}");
        for (name, value) in results {
            let is_target_readout = state.screen.key == "cohorts"
                && (name.starts_with("posterior") || name.starts_with("borrow"));
            let link = [
                link,
                if is_target_readout {
                    "&panel=target"
                } else {
                    ""
                },
            ]
            .concat();
            assert_close(
                value.trim().parse().unwrap(),
                get_number_at_link(&link, name),
                1e-8,
            );
        }
    }
}

#[test]
fn user_text_is_escaped_in_r() {
    let state = open_with_injected_text();
    let stdout = run_r(
        "text",
        &(r_code::generate_script(state.screen, &state.scenario).unwrap()
            + "cat(utf8ToInt(label[1]), '/', utf8ToInt(axis))"),
    );
    let code_points = INJECTION_TEXT
        .chars()
        .map(|character| u32::from(character).to_string())
        .collect::<Vec<_>>()
        .join(" ");
    assert!(
        stdout.ends_with(&format!("{code_points} / {code_points}")),
        "{stdout}"
    );
}

#[test]
fn user_text_is_escaped_in_svg_the_report_and_csv() {
    let state = open_with_injected_text();
    for markup in [export_svg(&state), export_report(&state, &state.link())] {
        assert!(markup.contains("&quot;&lt;b&gt;") && !markup.contains("\"<b>"));
    }
    for link in [
        "#/cohorts?label=a%3B%3D1%2B1&label=%EF%BC%9D1&est=1&est=2&se=1&se=1",
        "#/shrinkage?axis=a%3B%3D1%2B1",
        &state.link(),
    ] {
        let state = open_link(link);
        let csv = export_csv(&state);
        assert!(
            csv.split([',', ';', '\n'])
                .all(|cell| !cell.trim_start_matches('"').starts_with(['=', '＝'])),
            "{csv}"
        );
    }
}

#[test]
fn bidi_overrides_and_noncharacters_are_stripped_from_labels() {
    let mut state = open_link("#/cohorts");
    enter_value(&mut state, "label", 0, "a\u{202e}b\u{ffff}");
    assert!(
        get_sentence(&state).contains("for ab moves")
            && !export_svg(&state).contains(['\u{202e}', '\u{ffff}'])
    );
}

#[test]
fn the_subject_id_na_round_trips_through_csv() {
    let state = open_link("#/clearance?id=NA&id=b&time=1&time=2&conc=2&conc=1");
    assert!(
        import_table("#/clearance", &export_csv(&state))
            .scenario
            .is_equal_on(&state.scenario, &|param| param.key != "from")
    );
}

#[test]
fn every_panel_exports_and_every_screen_reports() {
    for screen in SCREENS {
        let mut state = open_link(&format!("#/{}", screen.key));
        for panel in screen.panels {
            state.show_panel(panel.key);
            let svg = export_svg(&state);
            assert!(
                svg.matches("<svg").count() == 1 && svg.contains("<poly") && !svg.contains("href")
            );
            assert!(
                export_csv(&state).contains("\"result\","),
                "{} {}",
                screen.key,
                panel.key
            );
        }
        let html = export_report(&state, &state.link());
        let sections = if screen.key == "design" {
            [
                "Analysis prior",
                "Decision rule",
                "Operating characteristics",
            ]
        } else {
            ["Raw data", "assumptions", "Warnings"]
        };
        assert!(
            sections
                .iter()
                .chain(&["Sensitivity", "reproduce", "<svg"])
                .all(|part| html.contains(part))
        );
    }
}

#[test]
fn the_r_code_in_a_design_report_keeps_its_lines() {
    assert!(export_report(&open_link("#/design"), "").contains("\nlibrary(RBesT)\n"));
}

#[test]
fn a_report_states_the_settings_of_all_its_panels() {
    let state = open_link("#/compare?panel=estimates&certainty=0.912");
    assert!(export_report(&state, "").contains("Posterior probability cut-off <td>0.912"));
}

#[test]
fn a_link_too_long_for_a_qr_code_has_none() {
    assert!(
        qr::render_svg(&"x".repeat(2900)).is_some() && qr::render_svg(&"x".repeat(3000)).is_none()
    );
}
