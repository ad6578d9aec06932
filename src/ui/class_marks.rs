//! The lecturer's view of a class: dropped submissions, their marks, and the gradebook's CSV.

use std::cell::RefCell;

use leptos::prelude::*;
use web_sys::File;

use super::browser::{self, files};
use super::components::*;
use super::dialogs::{self, Dialog};
use super::tasks::{self, TaskKind};
use crate::jobs::{Job, Reply};
use crate::lessons::{ClassResults, NamedFile, slugify};

/// A larger file is not a submission, so it is listed without being read.
const MAX_SUBMISSION_BYTES: f64 = 200_000.0;

thread_local! {
    /// Every file that has been dropped since the list was cleared.
    static SUBMISSIONS: RefCell<Vec<NamedFile>> = RefCell::default();
    static RESULTS: ArcRwSignal<ClassResults> = ArcRwSignal::default();
}

fn mark_submissions() {
    tasks::run_task(
        TaskKind::Marking,
        &Job::MarkClass(SUBMISSIONS.with_borrow(Vec::clone)),
        false,
        |reply| {
            if let Reply::Class(results) = reply {
                RESULTS.with(|signal| signal.set(results));
                dialogs::open(Dialog::Class);
            }
        },
    );
}

/// Reads `files` one at a time, and then marks all submissions.
pub fn add_submissions(mut files: std::vec::IntoIter<File>) {
    let Some(file) = files.next() else {
        return mark_submissions();
    };
    tasks::set_progress(TaskKind::Marking, None);
    let name = file.name();
    let store_text = move |text: Option<String>| {
        // Choosing the same file again, as with a late submission, replaces it.
        let file = (name, text.unwrap_or_default());
        SUBMISSIONS.with_borrow_mut(|submissions| {
            submissions.retain(|other| *other != file);
            submissions.push(file);
        });
        add_submissions(files);
    };
    if file.size() > MAX_SUBMISSION_BYTES {
        browser::set_timeout(0.0, || store_text(None))
    } else {
        files::read_text(&file, store_text)
    }
}

#[component]
pub fn ClassMarks() -> AnyView {
    let results = super::store::create_memo(Box::new(|| RESULTS.with(|results| results.get())));
    let choose_files = |event| {
        let input: web_sys::HtmlInputElement = event_target(&event);
        add_submissions(files::list_files(input.files()).into_iter());
        input.set_value("");
    };
    let render = |results: ClassResults| {
        let (html, file_name) = (
            results.render_html(),
            slugify(&results.title) + "-marks.csv",
        );
        let clear = || {
            SUBMISSIONS.take();
            RESULTS.with(|signal| signal.set(ClassResults::default()));
        };
        collect_views((!html.is_empty()).then(|| {
            let heading = results.title.clone();
            let save = move || files::download_text(&file_name, &crate::import::saved::write_csv(&results.list_gradebook_rows()));
            view! {
                <Paragraph class="heading" text=heading />
                <Block class="buttons"><Button text="Save the marks as CSV" class="primary" on_click=save /><Button text="Clear the list" on_click=clear /></Block>
                <Html class="prose class-marks" html />
            }
        }))
    };
    view! {
        <Html class="prose" html="<h2>Mark a class</h2><p>Choose the students’ files, or drop them on the page. If you wrote the assignment, open it first. Each mark is computed again from the student’s raw answer.</p>" />
        <input type="file" multiple accept=".json" aria-label="Students’ files" on:change=choose_files />
        <MemoView value=results render />
    }
    .into_any()
}
