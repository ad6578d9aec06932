//! The printable report.

use leptos::prelude::*;

use super::components::*;
use super::tasks::{self, TaskKind};
use super::{address, browser, share, store};
use crate::jobs::{Job, Reply};
use crate::panel::page::Mode;
use crate::state::AppState;

#[component]
pub fn Report() -> AnyView {
    let link = store::select(|state| {
        if state.mode() == Mode::Report {
            state.create_link_in_mode(Mode::Full)
        } else {
            String::new()
        }
    });
    let render = |link: String| {
        tasks::cancel_task(TaskKind::Report);
        collect_views((!link.is_empty()).then(|| view! { <ReportPage link /> }))
    };
    view! { <MemoView value=link render /> }.into_any()
}

fn format_local_date() -> String {
    let now = js_sys::Date::new_0();
    format!(
        "{}-{:02}-{:02}",
        now.get_full_year(),
        now.get_month() + 1,
        now.get_date()
    )
}

#[component]
fn ReportPage(link: String) -> AnyView {
    let html = RwSignal::new(String::from(
        "<p>A report would give the answer away, so it appears with the solution.</p>",
    ));
    if store::read_untracked(AppState::shows_details) {
        html.set("<p aria-busy=true>The report is being prepared.</p>".into());
        tasks::run_task(
            TaskKind::Report,
            &Job::WriteReport {
                url: share::get_base_url() + &link,
                date: format_local_date(),
                import_notes: store::read_untracked(AppState::get_import_notes),
            },
            false,
            move |reply| match reply {
                Reply::Document(report) => _ = html.try_set(report),
                Reply::Failure(message) => {
                    _ = html.try_set(
                        ["<p class=warning>", &crate::text::escape_html(&message)].concat(),
                    )
                }
                _ => {}
            },
        );
    }
    view! {
        <Block class="report">
            <Block class="buttons">
                <Button text="Back" on_click=|| address::navigate(&|state| state.set_mode(Mode::Full)) />
                <Button text="Print" class="primary" on_click=|| _ = browser::window().print() />
            </Block>
            <div class="prose" inner_html=move || html.get()></div>
        </Block>
    }
    .into_any()
}
