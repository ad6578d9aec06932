//! The buttons that save pictures, tables, code and lessons as files.

use leptos::prelude::*;

use super::browser::{self, canvas, files};
use super::components::*;
use super::tasks::{self, TaskKind};
use super::{address, dialogs, figure, store};
use crate::chart::scene::Shape;
use crate::export::{page, picture, r_code};
use crate::jobs::{Job, Reply};
use crate::lessons::{CUSTOM_LESSON_KEY, Lesson, find_title, slugify};
use crate::panel::page::Mode;
use crate::state::AppState;

fn create_panel_file_name(extension: &str) -> String {
    store::read_untracked(|state| [state.screen.key, "-", state.panel().key, extension].concat())
}

fn save_picture(extension: &'static str, save: fn(&str, &[Shape])) {
    let name = create_panel_file_name(extension);
    tasks::run_task(
        TaskKind::Download(extension),
        &Job::DrawSlide,
        figure::is_figure_quick(),
        move |reply| {
            if let Reply::Slide(shapes) = reply {
                save(&name, &shapes);
            }
        },
    );
}

pub fn save_csv() {
    let name = store::read_untracked(|state| [state.screen.key, ".csv"].concat());
    tasks::run_task(
        TaskKind::Download(".csv"),
        &Job::WriteCsv,
        figure::is_figure_quick(),
        move |reply| {
            if let Reply::Document(csv) = reply {
                files::download_text(&name, &csv);
            }
        },
    );
}

/// The buttons that save a lesson as Markdown, or embedded in a copy of the app.
#[component]
pub fn LessonDownloads(get_text: fn() -> String) -> AnyView {
    let save = move |extension: &str, content: &str| {
        files::download_text(&(slugify(find_title(&get_text())) + extension), content);
        store::update_without_url(&AppState::report_lesson_errors);
    };
    let save_page = move |source: &str| match Lesson::own(&get_text(), None) {
        Ok(lesson) => save(
            ".html",
            &page::embed_lesson(source, Some(&(lesson.link(0) + &lesson.get_link_suffix()))),
        ),
        Err(error) => store::report_error(&error.to_string()),
    };
    let page_button = browser::get_page_source().map(
        |source| view! { <Button text="Save HTML file" on_click=move || save_page(&source) /> },
    );
    collect_views(
        [view! { <Button text="Save Markdown" on_click=move || save(".md", &get_text()) /> }]
            .into_iter()
            .chain(page_button),
    )
}

#[component]
pub fn Downloads() -> AnyView {
    let state = store::get_state_signal().read_untracked();
    let save_png = |name: &str, shapes: &[Shape]| {
        _ = canvas::encode_png(shapes, picture::SIZE, picture::THEME)
            .inspect(|png| files::download_url(name, png))
    };
    let save_svg =
        |name: &str, shapes: &[Shape]| files::download_text(name, &picture::render_svg(shapes));
    let mut buttons = vec![
        view! { <Button text="PNG" on_click=move || save_picture(".png", save_png) /> },
        view! { <Button text="SVG" on_click=move || save_picture(".svg", save_svg) /> },
    ];
    let r_script = r_code::generate_script(state.screen, &state.scenario);
    let has_code = r_script.is_some() || !state.screen.files.is_empty();
    let mut note = if has_code {
        ""
    } else {
        "R code is available for closed-form models, in which τ, ω or κ is fixed."
    };
    let create_button = |text: &str, name: String, content: String| view! { <Button text on_click=move || files::download_text(&name, &content) /> };
    // While a question is open, these exports would reveal its answer.
    if state.shows_details() {
        buttons.push(view! { <Button text="CSV" on_click=save_csv /> });
        buttons.extend(
            r_script.map(|script| create_button("R code", create_panel_file_name(".R"), script)),
        );
        for file in state.screen.files {
            match (file.write)(&state.scenario) {
                Some(content) => buttons.push(create_button(
                    file.label,
                    [state.screen.key, file.extension].concat(),
                    content,
                )),
                None => note = file.unavailable_message,
            }
        }
        let open_report = || {
            dialogs::close();
            address::navigate(&|state| state.set_mode(Mode::Report));
        };
        buttons.push(view! { <Button text="Report" on_click=open_report /> });
    }
    buttons.extend(browser::get_page_source().map(|source| {
        view! { <Button text="Offline file" on_click=move || files::download_text("borrowing-lab.html", &page::embed_lesson(&source, None)) /> }
    }));
    let get_lesson_text = || {
        store::read_untracked(|state| {
            state
                .player
                .position
                .as_ref()
                .map(|(lesson, _)| lesson.source.to_string())
                .unwrap_or_default()
        })
    };
    let lesson_buttons = collect_views(state.player.position.as_ref().filter(|(lesson, _)| lesson.key == CUSTOM_LESSON_KEY).map(|_| {
        view! { <Paragraph class="heading" text="The whole lesson" /><Block class="buttons"><LessonDownloads get_text=get_lesson_text /></Block> }
    }));
    view! {
        <Paragraph class="heading" text="Export" />
        <Block class="buttons">{collect_views(buttons)}</Block>
        {lesson_buttons}
        {collect_views((!note.is_empty()).then(|| view! { <Paragraph class="note" text=note /> }))}
    }
    .into_any()
}
