//! User-authored lessons: parsing, editing and HTML sanitization.

use borrowing_lab_page::export::page;
use borrowing_lab_page::lessons::{BUILT_IN, Lesson, LessonBuffer, ProgressRecord};
use borrowing_lab_page::panel::Markup;
use borrowing_lab_page::state::AppState;
use proptest::prelude::*;

use crate::support::*;

const SAVED: &str = include_str!("../fixtures/lessons/0.2.0.md");

fn render_body(state: &AppState) -> String {
    let mut markup = Markup::default();
    markup
        .fill_prose(
            &state.step().unwrap().body,
            &draw(state).output,
            &state.scenario,
        )
        .to_html()
}

fn get_draft_text(state: &AppState) -> String {
    state.editor.as_ref().unwrap().buffer.text()
}

#[test]
fn a_saved_lesson_opens_with_or_without_bom_and_crlf() {
    for saved in [
        SAVED.into(),
        format!("\u{feff}{}", SAVED.replace('\n', "\r\n")),
    ] {
        let mut state = import_table("#/design", &saved);
        let names: Vec<_> = state
            .player
            .position
            .as_ref()
            .unwrap()
            .0
            .steps
            .iter()
            .map(|step| step.name.clone())
            .collect();
        assert_eq!(
            names,
            [
                "step-1",
                "step-2",
                "step-2-answer",
                "step-3",
                "step-3-answer"
            ]
        );
        assert!(
            render_body(&state).contains("<math")
                && render_body(&state).contains("data-name=\"cohort.1.mean\"")
        );
        while state.advance_step(true) {
            assert!(
                open_link(&state.link()).scenario == state.scenario
                    && !render_body(&state).contains('–')
            );
        }
        assert_close(get_number(&state, "weight.data"), 0.5, 1e-12);
    }
}

#[test]
fn parse_errors_report_their_lines_and_valid_steps_still_run() {
    let lesson = "# T\n\n### a\n```\nshow: shrinkage?y=x\nsliders: y\nright: yes\n```\n$\\frac{$ and $\\nope$\n\n### b\nNo block.\n\n### c\n```\nshow: mixture\ngoal: w is 1\nname: a\nOpen\n---\n### d\n```\nshow: growth\n```\nFine {nonsense}.";
    let mut state = open_link("");
    state.open_editor(lesson);
    state.edit_draft(&|buffer| buffer.open(4));
    let mut lines: Vec<_> = state
        .list_errors(&draw(&state).output)
        .iter()
        .map(|error| error.line)
        .collect();
    lines.sort_unstable();
    assert_eq!(
        (lines, state.screen.key),
        (vec![5, 6, 7, 9, 11, 14, 15, 17, 26], "growth")
    );
}

#[test]
fn an_oversized_lesson_is_rejected_on_import_but_kept_in_the_editor() {
    for (lesson, expected_message) in [
        ("x".repeat(200_001), "200 kB"),
        ("### a\n".repeat(301), "300 steps"),
    ] {
        let (mut state, lesson) = (open_link(""), format!("# T\nshow: x\n{lesson}"));
        state.import(&lesson);
        assert!(state.messages.alert.contains(expected_message) && state.player.position.is_none());
        state.open_editor("# T");
        state.edit_draft(&|buffer| buffer.replace_open_text(&lesson));
        assert!(
            get_draft_text(&state).starts_with(&lesson)
                && state.list_errors(&draw(&state).output)[0]
                    .message
                    .contains(expected_message)
        );
    }
}

#[test]
fn the_editor_creates_steps_and_gradable_goals_from_the_current_state() {
    let mut state = open_link("");
    state.open_editor(LessonBuffer::BLANK_TEMPLATE);
    for link in [
        "#/design?example=crohn&w=0.5",
        "#/cohorts?outcome=binomial&r=1&r=5&n=9&n=12",
        "#/shrinkage?mu=0",
    ] {
        state.open_link(link);
        let expected = state.scenario.clone();
        state.add_step();
        assert!(
            state.is_previewing() && state.scenario == expected,
            "{}",
            get_draft_text(&state)
        );
    }
    enter_value(&mut state, "s", 0, "0.2");
    state.add_goal("weight.data", &draw(&state).output);
    assert!(
        get_draft_text(&state).contains("goal: weight.data = 0.5 ± 0.005"),
        "{}",
        get_draft_text(&state)
    );
    assert_eq!(state.list_errors(&draw(&state).output), []);
    for (s, is_right) in [("0.25", false), ("0.2", true)] {
        enter_value(&mut state, "s", 0, s);
        state.check_answer();
        assert_eq!(state.player.feedback.as_ref().unwrap().is_right, is_right);
    }
    let before = get_draft_text(&state);
    state.edit_draft(&|buffer| buffer.move_section(false));
    assert_eq!(state.player.position.as_ref().map(|open| open.1), Some(1));
    state.edit_draft(&LessonBuffer::delete_section);
    assert!(!get_draft_text(&state).contains("goal"));
    (0..2).for_each(|_| state.edit_draft(&LessonBuffer::undo));
    assert_eq!(get_draft_text(&state), before);
}

#[test]
fn a_copy_of_a_built_in_lesson_equals_the_original() {
    for (index, (_, source)) in BUILT_IN.iter().enumerate() {
        let copy = Lesson::own(&LessonBuffer::new(source).text(), None).unwrap();
        let original = Lesson::built_in(index);
        assert_eq!(copy.steps.len(), original.steps.len());
        assert!(
            copy.steps
                .iter()
                .zip(&original.steps)
                .all(|(a, b)| (&a.name, &a.body) == (&b.name, &b.body) && a.start == b.start)
        );
    }
}

#[test]
fn the_answer_sheet_shows_the_first_answer_and_the_attempt_count() {
    let lesson = Lesson::own(SAVED, None).unwrap();
    let (step, mut record) = (&lesson.steps[1], ProgressRecord::default());
    for choice in [1, 1, 0, 1] {
        record.record_attempt(
            &lesson,
            step,
            "Which <b>?",
            &step.question().unwrap().choices[choice].feedback(),
        );
    }
    let sheet = ProgressRecord::from_text(&record.to_text(), &lesson).render_sheet(&lesson, "<i>");
    assert!(
        sheet.contains("Which &lt;b&gt;?<td>North (wrong), then South (right)<td>3<tr>")
            && sheet.contains("&lt;i&gt;")
            && sheet.contains("Not answered"),
        "{sheet}"
    );
}

#[test]
fn a_saved_page_embeds_only_the_last_lesson_and_escapes_it() {
    let lesson = Lesson::own("# </script>\"><b>", None).unwrap();
    let first = page::embed_lesson("<head><title>t</title>", Some("#/old"));
    let second = page::embed_lesson(&first, Some(&(lesson.link(0) + &lesson.get_link_suffix())));
    assert!(
        !second.contains("#/old") && second.matches('<').count() == 4,
        "{second}"
    );
    assert_eq!(page::embed_lesson(&second, None), "<head><title>t</title>");
}

/// Asserts that `html` has only allowlisted Markdown and MathML elements, and no event handler,
/// external resource or unsafe link.
fn assert_sanitized(html: &str) {
    const ALLOWED_TAGS: &str = "p em strong code pre ul ol li blockquote h1 h2 h3 h4 h5 h6 hr br a dl dt dd data math semantics annotation";
    for tag in html
        .split('<')
        .skip(1)
        .map(|rest| rest.split_once('>').unwrap().0)
    {
        let name = tag
            .trim_start_matches('/')
            .split([' ', '/'])
            .next()
            .unwrap();
        let is_mathml = "mi mn mo ms mrow mtext mfrac msqrt mroot msub msup msubsup mover munder munderover mspace mstyle mtable mtr mtd mpadded mphantom menclose mmultiscripts mprescripts merror".split(' ').any(|allowed| allowed == name);
        assert!(
            is_mathml || ALLOWED_TAGS.split(' ').any(|allowed| allowed == name),
            "{tag} in {html}"
        );
        let outside_values: String = tag.split('"').step_by(2).collect();
        assert!(
            !outside_values.contains(" on")
                && !outside_values.contains("src")
                && !tag.contains("url("),
            "{tag}"
        );
        assert!(
            !outside_values.contains("href")
                || tag.starts_with("a href=\"https://")
                || tag.starts_with("a href=\"#"),
            "{tag}"
        );
    }
}

const FRAGMENTS: [&str; 40] = [
    "<script>alert(1)</script>",
    "</script>",
    "<img src=x onerror=a>",
    "<div>\n",
    "![a](https://x.invalid/a.png)",
    "[a](javascript:alert(1))",
    "[a](https://x.invalid \"{y}\")",
    "<javascript:a>",
    "<a@b.c>",
    "[r]: data:x\n\n[r]",
    "[![a](x)](#/mixture)",
    "$",
    "$$",
    "\\text{<b>&}",
    "\\val{y}",
    "\\val{<}",
    "\\color{red}",
    "\\frac",
    "\\{",
    "{",
    "}",
    "{y}",
    "{axis}",
    "\\operatorname{<i>}",
    "\\begin{matrix}",
    "\\end{matrix}",
    "\\operatorname{\\lt mi\\ onclick=a\\gt</math>}",
    "&lt;",
    "```",
    "```\"{y}\n",
    "\n",
    "\n---\n",
    "\n### ",
    "\n## ",
    "\n> ",
    "*",
    "^",
    "é",
    "x",
    "\nshow: mixture\n",
];

proptest! {
    #![proptest_config(create_seeded_config(1500))]

    #[test]
    fn any_lesson_text_renders_to_sanitized_html(fragments in prop::collection::vec(prop::sample::select(&FRAGMENTS[..]), 0..12), is_formula: bool) {
        let delimiter = if is_formula { "$" } else { "" };
        let text = format!("# T\n### a\n```\nshow: shrinkage?axis=%3Cimg+src%3Dx%3E\n```\n{delimiter}{}{delimiter}", fragments.concat());
        let lesson = Lesson::own(&text, None).unwrap();
        for step in &lesson.steps {
            assert_sanitized(&Markup::default().fill_prose(&step.body, &Default::default(), &step.start).to_html());
        }
        let strip_whitespace = |text: &str| text.split_whitespace().collect::<String>();
        prop_assert_eq!(strip_whitespace(&LessonBuffer::new(&text).text()), strip_whitespace(&text));
    }
}

#[test]
fn the_answer_sheet_flags_attempts_made_after_viewing_the_solution() {
    let (lesson, mut record) = (Lesson::own(SAVED, None).unwrap(), ProgressRecord::default());
    let step = &lesson.steps[1];
    [2, 0]
        .into_iter()
        .for_each(|index| record.record_visit(&lesson, index));
    assert_eq!(record.find_step_index(&lesson), Some(2));
    record.record_attempt(
        &lesson,
        step,
        "",
        &step.question().unwrap().choices[0].feedback(),
    );
    let sheet = record.render_sheet(&lesson, "");
    assert!(
        sheet.contains("(right), after seeing the solution") && sheet.contains(": 0 of"),
        "{sheet}"
    );
}

#[test]
fn a_conditional_probability_bar_does_not_split_a_choice() {
    let text = "# T\n### a\n```\nshow: shrinkage\nright: P(θ | y) is a bell | Yes.\nwrong: No | No.\n```\nQ\n\n---\n|a|\n|-|\n|1|\n";
    let lesson = Lesson::own(text, None).unwrap();
    assert_eq!(
        lesson.steps[0].question().unwrap().choices[0].text,
        "P(θ | y) is a bell"
    );
    assert!(lesson.steps[1].body.html().contains("<td>1</td>"));
}

#[test]
fn a_dropped_lesson_lists_the_errors_of_every_step() {
    let text = "# T\n\n### a\n```\nshow: shrinkage\n```\nFine.\n\n###Title\n\n### b\n```\nshow: cohorts\ncontrols: est.99\ngoal: tau.medain > 1\n```\n{mu.maen}\n\n---\nDone.";
    let mut state = open_link("");
    state.import(text);
    let list_lines = |errors: Vec<borrowing_lab_page::lessons::LessonParseError>| {
        errors.iter().map(|error| error.line).collect::<Vec<_>>()
    };
    assert_eq!(
        list_lines(
            state
                .player
                .position
                .as_ref()
                .unwrap()
                .0
                .list_known_errors()
        ),
        [9, 14, 15, 17]
    );
    assert!(state.messages.alert.contains("Line 17") && state.messages.alert.contains("mu.maen"));
    state.open_editor(text);
    assert_eq!(
        list_lines(state.list_errors(&draw(&state).output)),
        [9, 14, 15, 17]
    );
    for lesson in Lesson::list_built_in() {
        assert_eq!(lesson.check_all_steps(), []);
    }
}

#[test]
fn front_matter_and_code_fences_follow_markdown() {
    let step = "### a\n~~~\nshow: mixture\n~~~\n$\\text{y is \\val{y}}$\n\n```r\n### a comment\n---\n```\n";
    for header in ["---\nauthor: X\n---\n# T\n", "---\ntitle: \"T\"\n---\n"] {
        let state = import_table("", &[header, step].concat());
        let lesson = &state.player.position.as_ref().unwrap().0;
        assert_eq!(
            (&*lesson.title, lesson.steps.len(), state.screen.key),
            ("T", 1, "mixture")
        );
        assert!(
            render_body(&state).contains("### a comment")
                && render_body(&state).contains("data-name=\"y\"")
                && !render_body(&state).contains("7777")
        );
    }
    let choice = borrowing_lab_page::markdown::SafeHtml::render_inline("> $\\tau$ is {tau}");
    assert!(
        choice.html().starts_with("&gt; <math") && choice.html().ends_with("{tau}"),
        "{choice:?}"
    );
}

#[test]
fn lessons_with_one_title_do_not_share_answers() {
    let create_lesson = |right: &str, wrong: &str| {
        Lesson::own(&format!("# My lesson\n### a\n```\nshow: shrinkage\nright: {right}\nwrong: {wrong}\n```\nQ\n\n---\nA"), None).unwrap()
    };
    let (first, second) = (create_lesson("Up", "Down"), create_lesson("Down", "Up"));
    let mut record = ProgressRecord::default();
    record.record_attempt(
        &first,
        &first.steps[0],
        "Q",
        &first.steps[0].question().unwrap().choices[0].feedback(),
    );
    let stored_by_0_2_0 = r#"{"place":"a-answer","answers":[{"step":"a","question":"Q","first":"Up","was_right":true,"tries":1,"solution":"Up","was_revealed":false}],"revealed":["a"]}"#;
    for text in [&*record.to_text(), stored_by_0_2_0] {
        let is_solved = |lesson: &Lesson| {
            ProgressRecord::from_text(text, lesson)
                .find_solution(lesson, &lesson.steps[0])
                .is_some()
        };
        assert!(is_solved(&first) && !is_solved(&second));
    }
    record.clear(&second);
    assert!(record.has_answers(&first));
    record.clear(&first);
    assert!(!record.has_answers(&first));
}
