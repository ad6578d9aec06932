//! Any file or response is marked or listed, and any stored answer record opens. Their text never
//! becomes markup.
#![no_main]

use borrowing_lab_page::lessons::{Lesson, ProgressRecord, Response, Submission, mark_class};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let lesson = Lesson::list_built_in()
        .find(|lesson| lesson.is_assignment)
        .unwrap();
    let record = ProgressRecord::from_text(text, &lesson);
    let reopened = ProgressRecord::from_text(&record.to_text(), &lesson);
    assert_eq!(reopened.to_text(), record.to_text());
    assert!(!record.render_sheet(&lesson, text).contains("<script"));
    let responses = [
        ("posterior-mean".into(), Response::Number(text.into())),
        ("equal-weights".into(), Response::Settings(text.into())),
    ];
    let submission = Submission::new(&lesson.create_variant(text), responses.into());
    let files = [
        ("raw".into(), text.into()),
        ("valid".into(), submission.to_json()),
    ];
    let results = mark_class(vec![lesson], &files).unwrap();
    let heading_count = usize::from(!results.marks.is_empty());
    assert!(results.list_gradebook_rows().len() >= heading_count + files.len());
    assert!(!results.render_html().contains("<script"));
});
