//! The sidebar: the example or lesson text, the controls, the toolbar and the warnings.

use leptos::prelude::*;

use super::assignment::IdentifierPrompt;
use super::components::*;
use super::controls::{CollapsedControls, ControlGroup};
use super::dialogs::{self, Dialog};
use super::import_events::apply_import;
use super::lesson::{Grading, LessonText, StepNavigation};
use super::messages::Messages;
use super::parameter_table::ParameterTable;
use super::presenter::PenButton;
use super::table::RowEditor;
use super::tasks::{self, TaskKind};
use super::{address, figure, store};
use crate::jobs::{Job, Reply};
use crate::panel::Markup;
use crate::panel::page::Mode;
use crate::scenario::param::ParamGroup;
use crate::state::{AppState, ImportAction, RenderedFigure};
use crate::transfers::list_transfers;

const CONTROL_GROUPS: [ParamGroup; 5] = [
    ParamGroup::Query,
    ParamGroup::Truth,
    ParamGroup::Observed,
    ParamGroup::Prior,
    ParamGroup::Decision,
];

#[component]
pub fn Sidebar() -> AnyView {
    let write_warnings = |markup: &mut Markup, state: &AppState, figure: &RenderedFigure| {
        if state.shows_warnings() {
            markup.push_warnings(&figure.output, &state.scenario);
        }
    };
    view! {
        <Block class="sidebar">
            <div class="scrolled" tabindex="0" role="group" aria-label="Controls">
                <LessonText />
                <Block class="full-only"><Examples /></Block>
                <Block class="full-only transfers"><TransferButtons is_primary=true /></Block>
                <IdentifierPrompt />
                {collect_views(CONTROL_GROUPS.map(|group| view! { <ControlGroup group is_primary=true /> }))}
                <Grading />
                <Block class="full-only extras">
                    <Paragraph class="heading" text="More settings" />
                    {collect_views(CONTROL_GROUPS.map(|group| view! { <CollapsedControls group /> }))}
                    <Disclosure class="known" title="Model parameters"><ParameterTable /><ControlGroup group=ParamGroup::ModelConstant /></Disclosure>
                    <RowsAndPriors />
                    <Disclosure class="display" title="Display"><ControlGroup group=ParamGroup::Display /></Disclosure>
                    <TransferButtons is_primary=false />
                </Block>
            </div>
            <LiveMarkup class="warnings" write=write_warnings />
            <Messages />
            <Toolbar />
            <StepNavigation />
        </Block>
    }
    .into_any()
}

/// The row editor, in one collapsible section with the priors if the screen imports a prior from text.
#[component]
fn RowsAndPriors() -> AnyView {
    const LABEL: &str =
        "The historical prior, as one study such as 23 of 107, or as a mixture from RBesT";
    let render = |imports_prior: bool| {
        if !imports_prior {
            return view! { <RowEditor /> };
        }
        let on_submit = |text: &str| {
            if !text.trim().is_empty() {
                apply_import(ImportAction::OpenPrior(text.into()));
            }
            true
        };
        view! {
            <Disclosure class="priors" title="Endpoint, arms and priors">
                <Paragraph class="note" text=LABEL />
                <Block class="row"><TextField id="history" name="history" label=LABEL value=String::new() on_submit /></Block>
                <ControlGroup group=ParamGroup::AdvancedPrior />
                <RowEditor />
            </Disclosure>
        }
    };
    view! { <MemoView value=store::select(|state| state.screen.import_prior.is_some()) render /> }
        .into_any()
}

fn start_transfer(index: usize) {
    text_field::commit_typing();
    tasks::run_task(
        TaskKind::Scenario,
        &Job::ComputeTransfer(index),
        figure::is_figure_quick(),
        |reply| {
            if let Reply::Transfer(result) = reply {
                address::navigate(&|state| state.finish_transfer(result.clone()));
            }
        },
    );
}

/// The transfers whose `is_primary` flag matches. The secondary group also has the button that scales
/// the priors to the data.
#[component]
fn TransferButtons(is_primary: bool) -> AnyView {
    let offers = store::select(move |state| {
        let transfers = list_transfers(state.screen).iter().enumerate();
        let offered = transfers.filter(|(_, transfer)| {
            transfer.is_primary == is_primary && (transfer.is_offered)(&state.scenario)
        });
        let offers: Vec<_> = offered
            .map(|(index, transfer)| {
                (
                    index,
                    [
                        transfer.to,
                        transfer.label,
                        (transfer.describe_omissions)(&state.scenario),
                    ],
                )
            })
            .collect();
        (!is_primary && !state.screen.priors.is_empty(), offers)
    });
    let render = move |(has_priors, offers): (bool, Vec<(usize, [&'static str; 3])>)| {
        let mut views = Vec::new();
        if has_priors {
            views.push(view! { <Button text="Set priors from the data" on_click=|| store::update(&AppState::scale_priors) /> }.into_any());
        }
        for (index, [screen_key, label, note]) in offers {
            views.push(view! { <button type="button" class:primary=is_primary data-carry=screen_key on:click=move |_| start_transfer(index)>{label}</button> }.into_any());
            views.extend(
                (!note.is_empty())
                    .then(|| view! { <Paragraph class="note" text=note /> }.into_any()),
            );
        }
        views
    };
    view! { <Block class="buttons"><MemoView value=offers render /></Block> }.into_any()
}

/// A stale note keeps its layout space, so that the sliders below it do not shift.
fn render_example_note(state: &AppState) -> String {
    let (screen, scenario) = (state.screen, &state.scenario);
    let example = screen.example(scenario);
    let open_span = |is_current: bool| {
        if is_current {
            "<span>"
        } else {
            "<span class=stale>"
        }
    };
    let source = if example.source.is_empty() {
        "Illustrative data."
    } else {
        example.source
    };
    [
        "<p class=point>",
        open_span(screen.find_data_source(scenario).is_some()),
        source,
        "</span> ",
        open_span(screen.is_at_example(scenario)),
        example.note,
    ]
    .concat()
}

#[component]
fn Examples() -> AnyView {
    let options = store::select(|state| {
        list_options(
            state
                .screen
                .examples
                .iter()
                .map(|example| (example.key, example.title))
                .chain([("", "Examples…")]),
        )
    });
    // After any edit the menu selects no example, so that choosing the same one again reloads it.
    let value = store::select(
        |AppState {
             screen, scenario, ..
         }| {
            String::from(if screen.is_at_example(scenario) {
                screen.example(scenario).key
            } else {
                ""
            })
        },
    );
    let on_select = |key: &str| store::update(&|state| state.load_example(key));
    view! {
        <Block class="examples">
            <Block class="ways-in">
                <MemoView value=options render=move |options| view! { <Select id="example" name="example" label="Example" options value on_select /> } />
                <Button text="Your data" on_click=|| store::update(&|state| state.show_import_dialog(true)) />
            </Block>
            <MemoView value=store::select(render_example_note) render=|html: String| view! { <Html class="note" html /> } />
        </Block>
    }
    .into_any()
}

#[component]
fn Toolbar() -> AnyView {
    let toggles = store::select_figure(|_, figure| {
        figure
            .toggles
            .iter()
            .map(|style| (style.key, style.name))
            .collect::<Vec<_>>()
    });
    let render_toggle = |(key, name): (&'static str, &'static str)| {
        view! { <Button text=name pressed=store::select(move |state| !state.is_hidden(key)) on_click=move || store::update(&|state| state.toggle_hidden(key)) /> }
    };
    view! {
        <Block class="tools">
            <Block class="shown"><MemoView value=toggles render={move |toggles: Vec<_>| collect_views(toggles.into_iter().map(render_toggle))} /></Block>
            <Block class="buttons">
                <Button text="Pin" class="outside-lesson" pressed=store::select(AppState::is_pinned) on_click=|| store::update(&AppState::toggle_pin) />
                <Button text="Rescale axes" class="needs-controls" on_click=|| store::update(&AppState::reset_axes) />
                <Button text="Undo" class="outside-lesson" disabled=store::select(|state| !state.can_undo()) on_click=|| store::update(&AppState::undo) />
                <Button text="Reset" class="needs-controls" on_click=|| store::update(&AppState::reset) />
                <PenButton />
                <Button text="Share" class="present-only" on_click=|| dialogs::open(Dialog::Share) />
                <Button text="Exit" class="present-only" on_click=|| store::update(&|state| state.set_mode(Mode::Full)) />
            </Block>
        </Block>
    }
    .into_any()
}
