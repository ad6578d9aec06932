//! The *Your data* dialog, in which the user confirms or corrects the interpretation of an import.

use leptos::prelude::*;
use web_sys::HtmlInputElement;

use super::components::text_field::commit_typing;
use super::components::*;
use super::import_events::{apply_import, import_file};
use super::store;
use crate::import::Question;
use crate::screens::Screen;
use crate::state::{AppState, ColumnPreview, ImportAction, Importer, list_table_screens};

const ACCEPTED_FILES: &str =
    ".csv,.tsv,.txt,.tab,.dat,.dta,.json,.md,.xlsx,.xlsm,.xlsb,.xls,.ods,text/*";
const PRIOR_DESCRIPTION: &str = "Design takes a historical prior: one study, such as 23 of 107, or a mixture from RBesT as JSON, as printed, or as a call of mixbeta or mixnorm";

/// Creates a memo of the import, which has its default value while the dialog is closed.
fn select_import<T: Default + PartialEq + Send + Sync + 'static>(
    read: impl Fn(&Importer) -> T + Send + Sync + 'static,
) -> Memo<T> {
    store::select(move |state| {
        if state.importer.is_dialog_open {
            read(&state.importer)
        } else {
            T::default()
        }
    })
}

#[component]
fn LabelledInput(
    #[prop(into)] id: String,
    #[prop(into)] label: String,
    children: Children,
) -> AnyView {
    view! { <div class="question"><label for=id>{label}</label>{children()}</div> }.into_any()
}

#[component]
fn QuestionInput(question: Question) -> AnyView {
    let Question {
        key,
        label,
        options,
        ..
    } = question;
    let (id, answered_key) = (["answer-", &key].concat(), key.clone());
    let value = select_import(move |importer| {
        let question = importer
            .interpretation
            .questions
            .iter()
            .find(|question| question.key == key);
        question
            .map(|question| question.answer.clone())
            .unwrap_or_default()
    });
    let set_answer = move |answer: &str| {
        apply_import(ImportAction::SetAnswer(answered_key.clone(), answer.into()))
    };
    let input = if options.is_empty() {
        let on_submit = move |answer: &str| {
            set_answer(answer);
            true
        };
        view! { <TextField id=id.clone() name="answer" label=label.clone() value on_submit /> }
    } else {
        let options = list_options(options.iter().map(|option| (&**option, &**option)));
        view! { <Select id=id.clone() name="answer" label=label.clone() options value on_select=set_answer /> }
    };
    view! { <LabelledInput id label>{input}</LabelledInput> }.into_any()
}

#[component]
fn Questions() -> AnyView {
    let worksheets = select_import(|importer| -> Options {
        importer
            .interpretation
            .worksheet_names
            .iter()
            .map(|(index, name)| (index.to_string(), name.clone()))
            .collect()
    });
    let render_worksheets = |options: Options| {
        let value = select_import(|importer| importer.request.worksheet_index.to_string());
        let on_select =
            |index: &str| apply_import(ImportAction::SelectWorksheet(index.parse().unwrap_or(0)));
        collect_views((!options.is_empty()).then(|| {
            view! { <LabelledInput id="worksheet" label="Sheet"><Select id="worksheet" name="worksheet" label="Sheet" options value on_select /></LabelledInput> }
        }))
    };
    // An answer does not rebuild its input, which would lose the focus.
    let questions = select_import(|importer| {
        let questions = importer.interpretation.questions.iter();
        questions
            .map(|question| Question {
                answer: String::new(),
                ..question.clone()
            })
            .collect::<Vec<_>>()
    });
    let render_questions = |questions: Vec<Question>| {
        collect_views(
            questions
                .into_iter()
                .map(|question| view! { <QuestionInput question /> }),
        )
    };
    view! { <Block class="questions"><MemoView value=worksheets render=render_worksheets /><MemoView value=questions render=render_questions /></Block> }.into_any()
}

#[component]
fn RoleMenu(screen_key: String, index: usize, description: String) -> AnyView {
    const UNUSED: &str = "none";
    let roles = list_table_screens()
        .filter(|(screen, _)| screen.key == screen_key)
        .flat_map(|(_, import)| import.format.roles);
    let options = list_options(
        [(UNUSED, "Not used")]
            .into_iter()
            .chain(roles.map(|role| (role.label, role.label))),
    );
    let value = select_import(move |importer| {
        importer
            .interpretation
            .roles
            .get(index)
            .filter(|label| !label.is_empty())
            .map_or(UNUSED.into(), String::clone)
    });
    let on_select = move |label: &str| apply_import(ImportAction::SetRole(index, label.into()));
    view! { <Select id=format!("role-{index}") name="role" label=format!("Role of {description}") options value on_select /> }.into_any()
}

/// The file's first rows verbatim, under each column's role menu.
#[component]
fn ColumnTable() -> AnyView {
    let table = select_import(|importer| {
        (
            importer.interpretation.screen_key.clone(),
            importer.interpretation.columns.clone(),
        )
    });
    let render = |(screen_key, columns): (String, Vec<ColumnPreview>)| {
        let render_cell = |row: usize, column: &ColumnPreview| match row.checked_sub(1) {
            None => {
                view! { <RoleMenu screen_key=screen_key.clone() index=column.index description=column.description.clone() /> }
            }
            Some(index) => {
                view! { <Paragraph class=if index == 0 { "column-heading" } else { "" } text=column.texts[index].clone() /> }
            }
        };
        let render_row = |row| view! { <tr>{collect_views(columns.iter().map(|column| view! { <td>{render_cell(row, column)}</td> }))}</tr> };
        collect_views(columns.first().map(|column| {
            let rows = collect_views((0..=column.texts.len()).map(render_row));
            view! { <Paragraph class="heading" text="Columns in the file" /><div class="preview" tabindex="0"><table>{rows}</table></div> }
        }))
    };
    view! { <MemoView value=table render /> }.into_any()
}

#[component]
fn ConfirmButton(text: &'static str) -> AnyView {
    let confirm = |_| {
        commit_typing();
        apply_import(ImportAction::Confirm);
    };
    view! { <button type="button" class="primary" data-confirm="" on:click=confirm>{text}</button> }
        .into_any()
}

#[component]
fn Footer() -> AnyView {
    let screen_key = select_import(|importer| importer.interpretation.screen_key.clone());
    let row_count = select_import(|importer| match importer.interpretation.row_count {
        1 => "1 row, for".to_string(),
        count => format!("{count} rows, for"),
    });
    let render = move |key: String| {
        collect_views(Screen::find_by_key(&key).map(|screen| {
            if screen.import.is_none() {
                return view! { <Block class="buttons footer"><ConfirmButton text="Use this prior" /></Block> };
            }
            let options = list_options(list_table_screens().map(|(screen, _)| (screen.key, screen.title)));
            let on_select = |key: &str| apply_import(ImportAction::SetScreen(key.into()));
            view! {
                <Block class="buttons footer">
                    <LiveParagraph text=row_count />
                    <Select id="import-screen" name="import-screen" label="Screen for the table" options value=screen_key on_select />
                    <ConfirmButton text="Use this table" />
                </Block>
            }
        }))
    };
    view! { <MemoView value=screen_key render /> }.into_any()
}

fn describe_expected_input(state: &AppState) -> String {
    let table_screen = list_table_screens()
        .find(|(screen, _)| screen.key == state.screen.key)
        .or(list_table_screens().next());
    let description = match table_screen.filter(|_| state.screen.import_prior.is_none()) {
        Some((screen, import)) => format!(
            "{} takes {}. A table may be text or an Excel workbook",
            screen.title, import.format.description
        ),
        None => PRIOR_DESCRIPTION.into(),
    };
    description + ". Nothing leaves this device."
}

#[component]
pub fn ImportDialog() -> AnyView {
    let (dialog, text_area) = (
        NodeRef::<leptos::html::Dialog>::new(),
        NodeRef::<leptos::html::Textarea>::new(),
    );
    // A binary file is not shown.
    let text = select_import(|importer| {
        Some(importer.request.text())
            .filter(|text| !text.contains('\0'))
            .unwrap_or_default()
            .to_string()
    });
    spawn_effect(move || _ = text_area.get().inspect(|area| area.set_value(&text.read())));
    let is_open = store::select(|state| state.importer.is_dialog_open);
    spawn_effect(move || {
        store::track_commits();
        match (dialog.get(), is_open.get()) {
            (Some(dialog), true) if !dialog.open() => _ = dialog.show_modal(),
            (Some(dialog), false) if dialog.open() => dialog.close(),
            _ => {}
        }
    });
    let alert = store::select(|state| {
        if state.importer.is_dialog_open {
            state.messages.alert.clone()
        } else {
            String::new()
        }
    });
    let preview = select_import(|importer| importer.interpretation.preview.clone());
    let render_preview = |lines: Vec<String>| {
        collect_views((!lines.is_empty()).then(|| {
            let lines = collect_views(lines.into_iter().map(|text| view! { <Paragraph text /> }));
            view! { <Paragraph class="heading" text="It is read as" /><Block class="interpretation">{lines}</Block> }
        }))
    };
    let choose_file = |event| {
        let input: HtmlInputElement = event_target(&event);
        input
            .files()
            .and_then(|files| files.get(0))
            .into_iter()
            .for_each(import_file);
        input.set_value("");
    };
    let close = || {
        if store::read_untracked(|state| state.importer.is_dialog_open) {
            store::update_without_url(&|state| state.show_import_dialog(false));
        }
    };
    let read_text = move || {
        _ = text_area
            .get_untracked()
            .inspect(|area| apply_import(ImportAction::OpenText(area.value())))
    };
    view! {
        <dialog node_ref=dialog class="import" aria-label="Your data" on:close=move |_| close()>
            <Block class="prose">
                <Button class="symbol close" text="×" label="Close" on_click=close />
                <h2>"Your data"</h2>
                <Block role="alert"><LiveParagraph class="warning" text=alert /></Block>
                <Questions />
                <MemoView value=preview render=render_preview />
                <ColumnTable />
                <textarea node_ref=text_area rows="5" wrap="off" spellcheck="false" aria-label="The table as text" placeholder="Paste your data here"></textarea>
                <Block class="buttons">
                    <Button text="Read this text" on_click=read_text />
                    <input type="file" aria-label="Choose a table file" accept=ACCEPTED_FILES on:change=choose_file />
                </Block>
                <LiveParagraph class="note" text=store::select(describe_expected_input) />
            </Block>
            <Footer />
        </dialog>
    }
    .into_any()
}
