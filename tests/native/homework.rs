//! Variants, numeric answers, the marking of a class, handouts and Moodle XML.

use std::collections::BTreeMap;
use std::rc::Rc;

use borrowing_lab_page::content::glossary::{find_definition, search_glossary};
use borrowing_lab_page::lessons::{Lesson, NamedFile, Response, Submission, mark_class};
use borrowing_lab_page::state::{render_handout, write_moodle_quiz};
use quick_xml::events::Event;

use crate::support::*;

fn get_lesson(key: &str) -> Rc<Lesson> {
    Lesson::list_built_in()
        .find(|lesson| lesson.key == key)
        .unwrap()
}

fn get_variant_value(student: &str, step: &str, key: &str) -> f64 {
    let variant = get_lesson("assignment").create_variant(student);
    get_value(
        &variant.steps[variant.find_step_index(step).unwrap()].start,
        key,
    )
}

fn compute_expected_mean(student: &str) -> f64 {
    let [y, s, mu, tau] =
        ["y", "s", "mu", "tau"].map(|key| get_variant_value(student, "posterior-mean", key));
    (tau * tau * y + s * s * mu) / (tau * tau + s * s)
}

fn create_file(student: &str, responses: &[(&str, Response)]) -> NamedFile {
    let responses: BTreeMap<_, _> = responses
        .iter()
        .map(|(step, response)| (step.to_string(), response.clone()))
        .collect();
    let submission = Submission::new(&get_lesson("assignment").create_variant(student), responses);
    (submission.create_file_name(), submission.to_json())
}

fn list_errors(settings: &str) -> String {
    let text = format!("# T\n\n### Q\n```\nshow: shrinkage\n{settings}\n```\nAsk.\n\n---\nTell.\n");
    let lesson = Lesson::own(&text, None).unwrap();
    lesson
        .check_all_steps()
        .iter()
        .map(|error| error.message.clone())
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn an_identifier_selects_the_stored_variant() {
    let rows = include_str!("../fixtures/variants.tsv").lines();
    assert_eq!(rows.clone().count(), 24);
    for row in rows {
        let [student, step, key, expected] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        for spelling in [student.into(), format!("  {} ", student.to_uppercase())] {
            assert_eq!(
                get_variant_value(&spelling, step, key),
                expected.parse::<f64>().unwrap(),
                "{row}"
            );
        }
    }
}

#[test]
fn every_built_in_lesson_passes_the_checks_of_the_editor() {
    for lesson in Lesson::list_built_in() {
        assert_eq!(lesson.check_all_steps(), [], "{}", lesson.key);
    }
}

#[test]
fn the_editor_reports_faulty_variants_and_answers() {
    for (settings, expected) in [
        (
            "vary: y = 1 to 0 by 0.1\nright: A | B",
            "A range is written",
        ),
        (
            "vary: tau = -1 to 0.5 by 0.5\nright: A | B",
            "is out of range",
        ),
        (
            "vary: s = 0.1 to 0.5 by 0.1\ncontrols: tau\ngoal: weight.data = 0.5 ± 0.01\nthen: tau=0.25",
            "does not meet",
        ),
        ("answer: posterior.mean", "An answer is written"),
        ("answer: nothing ± 1", "no live number"),
    ] {
        let errors = list_errors(settings);
        assert!(errors.contains(expected), "{settings}: {errors}");
    }
    assert_eq!(
        list_errors(
            "vary: s = 0.1 to 0.5 by 0.1\ncontrols: tau\ngoal: weight.data = 0.5 ± 0.01\nthen: tau={s}"
        ),
        ""
    );
}

#[test]
fn marks_are_computed_from_raw_responses() {
    let type_mean = |student, error: f64| {
        (
            "posterior-mean",
            Response::Number(
                format!("{:.3}", compute_expected_mean(student) + error).replace('.', ","),
            ),
        )
    };
    let set_tau = |student| {
        (
            "equal-weights",
            Response::Settings(format!(
                "tau={}",
                get_variant_value(student, "equal-weights", "s")
            )),
        )
    };
    let files = [
        create_file(
            "b2",
            &[
                type_mean("b2", 0.02),
                ("eta-shrinkage", Response::Choice(0)),
            ],
        ),
        create_file(
            "a1",
            &[
                type_mean("a1", 0.005),
                set_tau("a1"),
                ("eta-shrinkage", Response::Choice(1)),
            ],
        ),
        // Neither a changed fixed input nor a missing choice earns a mark.
        create_file(
            "c3",
            &[
                (
                    "equal-weights",
                    Response::Settings("tau=0.05&s=0.05".into()),
                ),
                ("eta-shrinkage", Response::Choice(9)),
            ],
        ),
    ];
    let results = mark_class(Lesson::list_built_in().collect(), &files).unwrap();
    let marks: Vec<String> = results.marks[1..]
        .iter()
        .map(|row| row[..6].join(","))
        .collect();
    assert_eq!(marks, ["a1,3,1,,1,1", "b2,0,0,,,0", "c3,0,,,,"]);
    assert!(results.problems.is_empty());
    assert_eq!(
        results.questions[4][1..],
        ["1", "2", "The subjects are nearly identical (1)"]
    );
}

#[test]
fn duplicate_damaged_and_foreign_files_are_listed() {
    let (name, text) = create_file("a1", &[("eta-shrinkage", Response::Choice(0))]);
    let fingerprint = get_lesson("assignment").compute_fingerprint();
    let files = [
        (name, text.clone()),
        (
            "copy".into(),
            text.replace("\"a1\"", "\" A1 \", \"mark\": 4"),
        ),
        ("cut".into(), text[..text.len() / 2].into()),
        ("old".into(), text.replace(&fingerprint, "0")),
        ("markup".into(), text.replace("\"a1\"", "\"=<b>x\"")),
    ];
    let results = mark_class(Lesson::list_built_in().collect(), &files).unwrap();
    let reasons: Vec<String> = results
        .problems
        .iter()
        .map(|problem| format!("{}: {}", problem[0], &problem[1][..9]))
        .collect();
    assert_eq!(
        reasons,
        [
            "cut: It is dam",
            "old: It is for",
            "a1-a-short-assignment.json: Duplicate",
            "copy: Duplicate"
        ]
    );
    assert!(results.marks[1..].iter().all(|row| row[1] == "0"));
    assert_eq!(results.list_gradebook_rows().len(), 1 + files.len());
    assert!(results.render_html().contains("=&lt;b&gt;x"));
}

#[test]
fn an_assignment_withholds_its_solutions() {
    let mut state = open_link("#/lesson/assignment?step=posterior-mean-answer&student=a1");
    assert_eq!(&*state.step().unwrap().name, "posterior-mean");
    assert!(state.is_answer_hidden() && state.advance_step(true));
    assert_eq!(&*state.step().unwrap().name, "posterior-sd");
}

#[test]
fn moodle_xml_has_a_category_for_each_question_and_the_answer_of_each_variant() {
    let xml = write_moodle_quiz(&get_lesson("assignment"), 3).unwrap();
    let (mut reader, mut path) = (quick_xml::Reader::from_str(&xml), Vec::new());
    let (mut kinds, mut numbers) = (Vec::new(), Vec::new());
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag) => {
                path.push(tag.name().as_ref().to_string());
                kinds.extend(
                    tag.try_get_attribute("type")
                        .unwrap()
                        .map(|kind| kind.value.to_string()),
                );
            }
            Event::End(_) => _ = path.pop(),
            Event::Text(text) if path == ["quiz", "question", "answer", "text"] => {
                numbers.extend(text.parse::<f64>())
            }
            Event::Eof => break,
            _ => {}
        }
    }
    assert_eq!(
        kinds.join(" "),
        "category numerical numerical numerical ".repeat(2) + "category multichoice"
    );
    for (index, actual) in numbers[..3].iter().enumerate() {
        assert!((actual - compute_expected_mean(&format!("variant {}", index + 1))).abs() < 1e-12);
    }
    assert!(!xml.contains("{y}") && xml.matches("figure.svg").count() == 14);
}

#[test]
fn a_handout_has_each_figure_and_link_and_never_the_notes() {
    let lesson = get_lesson("cohorts");
    for (includes_answers, expected_count) in [(true, 28), (false, 21)] {
        let html = render_handout(&lesson, "lab.html", includes_answers).unwrap();
        assert_eq!(
            [
                html.matches("<svg").count(),
                html.matches("href=\"lab.html#/lesson/cohorts").count()
            ],
            [expected_count; 2]
        );
        assert_eq!(html.contains("(correct)"), includes_answers);
        assert!(lesson.source.contains("Take a vote") && !html.contains("Take a vote"));
    }
}

#[test]
fn the_glossary_is_searched_by_term_and_then_by_definition() {
    assert!(search_glossary(" map ").starts_with("<dl><dt>Meta-analytic"));
    assert!(search_glossary("prior-data").contains("<dt>Prior–data conflict"));
    assert!(search_glossary("ELIR").contains("<dt>Effective sample size"));
    assert!(search_glossary("<zzz>").contains("No entry"));
    assert!(find_definition("Cohorts").is_some_and(|definition| definition.contains("age group")));
}

#[test]
fn a_released_assignment_marks_its_student_file() {
    let lesson = Lesson::own(include_str!("../fixtures/lessons/0.3.0.md"), None).unwrap();
    assert!(lesson.check_all_steps().is_empty());
    assert_eq!(lesson.sum_minutes(lesson.steps.len()), 9.0);
    let file = (
        "a1.json".into(),
        include_str!("../fixtures/lessons/0.3.0-student.json").into(),
    );
    let results = mark_class(vec![lesson], &[file]).unwrap();
    assert!(results.problems.is_empty(), "{:?}", results.problems);
    assert_eq!(results.marks[1][..5].join(","), "a1,2,1,1,0");
}

#[test]
fn every_value_of_a_range_must_be_permitted() {
    for range in [
        "s = -0.1 to 0.4 by 0.1",
        "enrolled = 1 to 9 by 0.5",
        "level = 0.5 to 1 by 0.001",
    ] {
        let text = format!("# T\n\n### Q\n```\nshow: shrinkage\nvary: {range}\n```\nText.\n");
        assert_eq!(Lesson::own(&text, None).unwrap().errors.len(), 1, "{range}");
    }
}

#[test]
fn a_typed_answer_cannot_be_given_for_changed_values() {
    let text = "# T\n\n### Q\n```\nshow: shrinkage\ncontrols: y\nanswer: posterior.mean ± 0.01\n```\nAsk.\n\n---\nTell.\n";
    let mut state = import_table("#/shrinkage", text);
    assert!(state.list_controls().is_empty());
    assert!(state.submit_response(Response::Number("0.19".into())));
    state.open_link(&(state.link() + "&y=0.6"));
    assert!(!state.submit_response(Response::Number("0.26".into())));
    state.advance_step(true);
    assert_eq!(state.list_controls().len(), 1);
}

#[test]
fn an_assignment_counts_only_the_steps_that_a_student_sees() {
    let state = open_link("#/lesson/assignment?step=eta-shrinkage&student=a1");
    assert_eq!(state.count_visible_steps(), Some((5, 5)));
}

#[test]
fn the_glossary_finds_other_forms_of_a_word() {
    assert!(search_glossary("exchangeability").contains("<dt>Exchangeab"));
}
