//! Any text reads as a lesson or is refused. Its HTML has no script or image, and its link holds it.
#![no_main]

use borrowing_lab_page::lessons::{Lesson, LessonBuffer};
use borrowing_lab_page::state::AppState;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let text = format!("# T\n### a\n```\nshow: shrinkage\n{text}");
    let Ok(lesson) = Lesson::own(&text, None) else {
        return;
    };
    for step in &lesson.steps {
        let html = step.body.html().to_lowercase();
        assert!(
            ["<script", "<img", "<iframe", "<style", "href=\"j"]
                .iter()
                .all(|markup| !html.contains(markup))
        );
    }
    let last = lesson.steps.len() - 1;
    let reopened = AppState::from_link(&(lesson.link(last) + &lesson.get_link_suffix()))
        .player
        .position;
    assert!(reopened.is_some_and(|(again, index)| again.source == lesson.source && index == last));
    assert_eq!(lesson.create_variant("a1").steps.len(), lesson.steps.len());
    let mut buffer = LessonBuffer::new(&text);
    buffer.open_line(lesson.steps[last].line);
    buffer.move_section(false);
    buffer.delete_section();
});
