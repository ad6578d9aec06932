//! The alert and the notice. They occupy their own layout space, so that they overlap nothing.

use leptos::prelude::*;

use super::components::*;
use super::{editor, store};
use crate::state::AppState;

#[component]
pub fn Messages() -> AnyView {
    // While the import dialog is open, the alert is shown there instead.
    let get_alert: fn(&AppState) -> &str = |state| {
        if state.importer.is_dialog_open {
            ""
        } else {
            &state.messages.alert
        }
    };
    view! {
        <Block class="messages">
            <Message role="alert" get_text=get_alert dismiss=|state| state.messages.dismiss_alert() actions=LessonErrorActions />
            <Message role="status" get_text=|state| &state.messages.notice dismiss=|state| state.messages.notice.clear() actions=ImportActions />
        </Block>
    }
    .into_any()
}

#[component]
fn Message(
    role: &'static str,
    get_text: fn(&AppState) -> &str,
    dismiss: fn(&mut AppState),
    actions: fn() -> AnyView,
) -> AnyView {
    // A drag can also set or clear a message.
    let text = store::create_memo(Box::new(move || {
        get_text(&store::get_state_signal().read()).to_string()
    }));
    let render = move |text: String| {
        collect_views((!text.is_empty()).then(|| {
            view! {
                <div class="text" tabindex="0"><Paragraph text /></div>
                <Button class="symbol dismiss" label="Dismiss" on_click=move || store::update_without_url(&dismiss) />
                {actions()}
            }
        }))
    };
    view! { <Block role><MemoView value=text render /></Block> }.into_any()
}

/// Offers to open the editor on a lesson that has errors, at the first of them.
#[component]
fn LessonErrorActions() -> AnyView {
    let position = store::read_untracked(|state| {
        state
            .player
            .position
            .clone()
            .filter(|_| state.editor.is_none())
    });
    collect_views(position.and_then(|(lesson, _)| {
        let (line, source) = (lesson.list_known_errors().first()?.line, lesson.source.to_string());
        let open = move || {
            editor::open("", &source);
            editor::go_to_line(line);
        };
        Some(view! { <Block class="buttons"><Button text="Open in the editor" on_click=open /></Block> })
    }))
}

/// The follow-up actions for a table that was just imported.
#[component]
fn ImportActions() -> AnyView {
    let (has_table, has_own_priors) = store::read_untracked(|state| {
        (
            state.importer.interpretation.screen_key == state.screen.key,
            state.screen.has_own_priors(&state.scenario),
        )
    });
    let columns_button = has_table.then(|| view! { <Button text="Columns and units" on_click=|| store::update(&|state| state.show_import_dialog(true)) /> });
    let priors_button = (has_table && has_own_priors).then(|| view! { <Button text="Set priors from the data" on_click=|| store::update(&AppState::scale_priors) /> });
    view! { <Block class="buttons">{collect_views(columns_button.into_iter().chain(priors_button))}</Block> }.into_any()
}
