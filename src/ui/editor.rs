//! The lesson editor pane. The rest of the page is its preview.

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::HtmlTextAreaElement;

use super::components::*;
use super::downloads::LessonDownloads;
use super::{browser, dialogs, drafts, store};
use crate::lessons::LessonBuffer;
use crate::state::AppState;
use crate::text::truncate_text;

const HELP: &str = "<details><summary>How to write a step</summary><p>Under the block, write in Markdown. \
    <code>{y}</code> is a live number, and <code>$\\tau^2$</code> a formula. A line of <code>---</code> parts a question from its answer, \
    and <code>## </code> begins a chapter.<p>In the block, <code>controls: y, s</code> picks the sliders, and <code>hide: posterior</code> \
    keeps a curve back until the answer. Each <code>right:</code> or <code>wrong:</code> is a choice, with its reply after the bar.<p><code>notes:</code> and <code>minutes:</code> are for the speaker view. For an assignment, begin the \
    lesson with the three lines <code>---</code>, <code>assignment: true</code> and <code>---</code>.</details>";

thread_local! {
    static IS_DRAFT_SAVED: ArcRwSignal<bool> = ArcRwSignal::new(true);
}

fn read_buffer<T: Default>(read: impl FnOnce(&LessonBuffer) -> T) -> T {
    store::read_untracked(|state| {
        state
            .editor
            .as_ref()
            .map(|author| read(&author.buffer))
            .unwrap_or_default()
    })
}

/// Applies `change` and saves the draft immediately.
fn edit_draft(change: &dyn Fn(&mut AppState)) {
    store::update(change);
    let is_saved = drafts::save_draft(&read_buffer(LessonBuffer::text));
    IS_DRAFT_SAVED.with(|signal| signal.set(is_saved));
}

/// Opens the editor on `text`. `key` is the storage key of a saved draft, or empty for a new one.
pub fn open(key: &str, text: &str) {
    if !confirm_discarding_draft() {
        return;
    }
    drafts::select_draft(key, text);
    dialogs::close();
    edit_draft(&|state| state.open_editor(text));
}

/// Asks for confirmation before discarding a draft that could not be saved.
fn confirm_discarding_draft() -> bool {
    let question = "The open draft could not be kept on this device. Discard it all the same?";
    store::read_untracked(|state| state.editor.is_none())
        || IS_DRAFT_SAVED.with(|is_saved| is_saved.get_untracked())
        || browser::window().confirm_with_message(question) == Ok(true)
}

fn close() {
    if confirm_discarding_draft() {
        drafts::close_draft();
        store::update_without_url(&|state| state.editor = None);
    }
}

fn get_text_area() -> Option<HtmlTextAreaElement> {
    browser::query_selector(".editor textarea").map(JsCast::unchecked_into)
}

/// Copies the text area's content and caret line into the state.
fn read_text_area() -> Option<()> {
    let area = get_text_area()?;
    let (text, caret) = (area.value(), area.selection_start().ok()?? as usize);
    let line = text
        .encode_utf16()
        .take(caret)
        .filter(|&unit| unit == u16::from(b'\n'))
        .count();
    if read_buffer(|buffer| buffer.open_text() != text) {
        edit_draft(&|state| {
            state.edit_draft(&|buffer| buffer.replace_open_text(&text));
            state.move_caret(line);
        });
    } else {
        store::update(&|state| state.move_caret(line));
    }
    Some(())
}

fn insert_text(name: &str) -> Option<()> {
    let area = get_text_area()?;
    let (start, end) = (area.selection_start().ok()??, area.selection_end().ok()??);
    area.set_range_text_with_start_and_end_and_mode(&format!("{{{name}:s}}"), start, end, "end")
        .ok()?;
    area.focus().ok()?;
    read_text_area()
}

/// Opens the section that contains `line` of the full source, and selects that line.
pub fn go_to_line(line: usize) {
    store::update(&|state| state.edit_draft(&|buffer| buffer.open_line(line)));
    let lengths = untrack(|| {
        read_buffer(|buffer| {
            let lines = buffer
                .open_text()
                .split('\n')
                .take(line.saturating_sub(buffer.first_line()) + 1);
            lines
                .map(|text| text.encode_utf16().count() as u32 + 1)
                .collect::<Vec<_>>()
        })
    });
    let end: u32 = lengths.iter().sum();
    browser::request_animation_frame(move || {
        get_text_area().inspect(|area| {
            _ = area.focus().and(
                area.set_selection_range(end - lengths.last().unwrap_or(&0), end.saturating_sub(1)),
            )
        });
    });
}

#[component]
fn Outline() -> AnyView {
    let options = store::select(|_| -> Options {
        let headings = read_buffer(LessonBuffer::list_headings)
            .into_iter()
            .enumerate();
        headings
            .map(|(index, (level, text))| {
                (
                    index.to_string(),
                    ["\u{a0}\u{a0}".repeat(level - 1), truncate_text(&text)].concat(),
                )
            })
            .collect()
    });
    let value = store::select(|_| read_buffer(LessonBuffer::get_open_index).to_string());
    let on_select = |index: &str| {
        store::update(&|state| state.edit_draft(&|buffer| buffer.open(index.parse().unwrap_or(0))))
    };
    let edit_buffer =
        |change: fn(&mut LessonBuffer)| move || edit_draft(&|state| state.edit_draft(&change));
    let cannot_undo = store::select(|_| !read_buffer(LessonBuffer::can_undo));
    view! {
        <Block class="row outline">
            <MemoView value=options render=move |options| view! { <Select id="outline" name="outline" label="Part of the lesson" options value on_select /> } />
            <Button class="symbol" text="↑" label="Move it up" on_click=edit_buffer(|buffer| buffer.move_section(false)) />
            <Button class="symbol" text="↓" label="Move it down" on_click=edit_buffer(|buffer| buffer.move_section(true)) />
            <Button class="symbol" text="×" label="Delete it" on_click=edit_buffer(LessonBuffer::delete_section) />
            <Button class="symbol" text="↶" label="Undo in the lesson" disabled=cannot_undo on_click=edit_buffer(LessonBuffer::undo) />
        </Block>
    }
    .into_any()
}

/// A menu of the panel's readouts, which returns to `label` after each selection.
#[component]
fn ReadoutMenu(id: &'static str, label: &'static str, on_select: fn(&str)) -> AnyView {
    let options = store::select_figure(move |state, figure| {
        [
            state.list_readouts(&figure.output),
            list_options([("", label)]),
        ]
        .concat()
    });
    let render = move |options| view! { <Select id name=id label options value=store::select(|_| String::new()) on_select /> };
    view! { <MemoView value=options render /> }.into_any()
}

/// A menu of the parameters that can vary between students.
#[component]
fn VariationMenu() -> AnyView {
    const LABEL: &str = "Vary by student…";
    let options = store::select(|state| {
        let can_vary = |param: &&crate::scenario::Param| {
            param.domain().is_some()
                && param.column.is_none()
                && (param.is_in_use)(&state.scenario)
                && state.scenario.cells(param.key).len() == 1
        };
        [
            list_options(
                state
                    .scenario
                    .params()
                    .filter(can_vary)
                    .map(|param| (param.key, param.label)),
            ),
            list_options([("", LABEL)]),
        ]
        .concat()
    });
    let on_select = |key: &str| edit_draft(&|state| state.add_variation(key));
    view! { <MemoView value=options render=move |options| view! { <Select id="vary" name="vary" label=LABEL options value=store::select(|_| String::new()) on_select /> } /> }.into_any()
}

#[component]
fn ErrorList() -> AnyView {
    let errors = store::select_figure(|state, figure| {
        store::track_commits();
        state
            .list_errors(&figure.output)
            .iter()
            .map(|error| (error.line, error.to_string()))
            .collect::<Vec<_>>()
    });
    let render_error = |(line, text): (usize, String)| view! { <Button class="warning" text on_click=move || go_to_line(line) /> };
    view! { <Block role="status"><MemoView value=errors render={move |errors: Vec<_>| collect_views(errors.into_iter().map(render_error))} /></Block> }.into_any()
}

#[component]
fn EditorPane() -> AnyView {
    let node = NodeRef::<leptos::html::Textarea>::new();
    spawn_effect(move || {
        store::track_commits();
        let text = read_buffer(|buffer| buffer.open_text().to_string());
        node.get()
            .filter(|area| area.value() != text)
            .inspect(|area| area.set_value(&text));
    });
    let add_goal = |name: &str| {
        edit_draft(&|state| {
            state.add_goal(name, &store::get_figure_signal().read_untracked().output)
        })
    };
    let storage_warning = store::create_memo(Box::new(|| {
        match IS_DRAFT_SAVED.with(|is_saved| is_saved.get()) {
        true => String::new(),
        false => "This device will not keep the draft, as its storage is full or switched off. Save the Markdown.".into(),
    }
    }));
    let check_lesson = || {
        store::update_without_url(&|state| {
            state.report_lesson_errors();
            state.messages.notice = if state.messages.alert.is_empty() {
                "No error was found in any step, or in the sampled variants."
            } else {
                ""
            }
            .into();
        })
    };
    let share_link = || {
        store::update(&|state| state.edit_draft(&|buffer| buffer.open(0)));
        dialogs::open(dialogs::Dialog::Share);
    };
    view! {
        <aside class="editor" aria-label="Lesson editor">
            <Block class="row top"><Paragraph class="heading" text="Your lesson" /><Button text="Close the editor" on_click=close /></Block>
            <Outline />
            <textarea node_ref=node aria-label="The open part of the lesson, as Markdown"
                on:input=|_| _ = read_text_area() on:click=|_| _ = read_text_area() on:keyup=|_| _ = read_text_area()></textarea>
            <ErrorList />
            <Block class="buttons">
                <Button text="Add this view as a step" class="primary" on_click=|| edit_draft(&AppState::add_step) />
                <Button text="Use this view here" on_click=|| edit_draft(&AppState::capture_scenario) />
                <ReadoutMenu id="live-number" label="Insert a live number…" on_select=|name| _ = insert_text(name) />
                <Button text="Ask with choices" on_click=|| edit_draft(&AppState::add_choices) />
                <ReadoutMenu id="number" label="Ask for the number…" on_select=|name| edit_draft(&|state| state.add_numeric_question(name)) />
                <VariationMenu />
                <ReadoutMenu id="goal" label="Ask to reach this value of…" on_select=add_goal />
            </Block>
            <Html class="prose note" html=HELP />
            <Block role="alert"><LiveParagraph class="warning" text=storage_warning /></Block>
            <Block class="buttons"><Button text="Check" label="Check every step and a sample of variants" on_click=check_lesson /><LessonDownloads get_text=|| read_buffer(LessonBuffer::text) /><Button text="Link" on_click=share_link /></Block>
        </aside>
    }
    .into_any()
}

#[component]
pub fn LessonEditor() -> AnyView {
    browser::add_listener(&browser::window(), "beforeunload", |event| {
        if store::read_untracked(|state| state.editor.is_some())
            && !IS_DRAFT_SAVED.with(|is_saved| is_saved.get_untracked())
        {
            event.prevent_default();
        }
    });
    let is_open = store::select(crate::state::AppState::shows_editor);
    view! { <MemoView value=is_open render=|is_open: bool| collect_views(is_open.then(|| view! { <EditorPane /> })) /> }.into_any()
}
