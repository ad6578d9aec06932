//! A parameter's label, text field and slider, from its declaration.

use leptos::prelude::*;

use super::animation::{self, add_draws};
use super::components::*;
use super::store;
use crate::scenario::Cell;
use crate::scenario::param::{Kind, ParamGroup, SliderScale};
use crate::scenario::slider::find_stop_index;
use crate::state::{AppState, Control};
use crate::text::{compute_decimal_exponent, format_exact, format_significant, truncate_text};

fn list_group_controls(
    state: &AppState,
    group: ParamGroup,
    is_primary: Option<bool>,
) -> Vec<Control> {
    let mut controls = state.list_controls();
    controls.retain(|&control| {
        state.get_control_group(control) == group
            && is_primary.is_none_or(|is_primary| state.is_primary_control(control) == is_primary)
    });
    controls
}

/// The controls of `group` that the panel is not about, collapsed under a list of their values.
#[component]
pub fn CollapsedControls(group: ParamGroup) -> AnyView {
    let digest = store::select(move |state| {
        let describe_control = |control: Control| {
            let (param, value) = (
                control.param,
                state
                    .format_percentage(control)
                    .or_else(|| Some(control.param.format_cell(state.cell(control)?, 3)))?,
            );
            Some(match param.kind {
                Kind::Choice([("off", _), ("on", _)]) => {
                    [param.label, ": ", &value.to_lowercase()].concat()
                }
                Kind::Choice(_) => value.to_string(),
                _ if param.symbol.is_empty() => {
                    [&state.get_control_label(control), " ", &value].concat()
                }
                _ => [param.symbol, " = ", &value].concat(),
            })
        };
        list_group_controls(state, group, Some(false))
            .into_iter()
            .filter_map(describe_control)
            .collect::<Vec<_>>()
            .join(" · ")
    });
    let render = move |heading: &'static str| {
        view! { <Disclosure class="secondary" title=if heading.is_empty() { "Options" } else { heading } digest><ControlGroup group is_primary=false /></Disclosure> }
    };
    view! { <MemoView value=store::select(move |state| state.get_group_heading(group)) render /> }
        .into_any()
}

/// The controls of `group`: all, or only those whose `is_primary` matches. They are rebuilt only when the set
/// of controls or a label changes.
#[component]
pub fn ControlGroup(group: ParamGroup, #[prop(optional)] is_primary: Option<bool>) -> AnyView {
    let controls = store::select(move |state| {
        let controls = list_group_controls(state, group, is_primary)
            .into_iter()
            .map(|control| (control, state.get_control_label(control)));
        (
            if is_primary == Some(true) {
                state.get_group_heading(group)
            } else {
                ""
            },
            controls.collect::<Vec<_>>(),
        )
    });
    let render = move |(heading, controls): (&'static str, Vec<(Control, String)>)| {
        let heading = (!controls.is_empty() && !heading.is_empty())
            .then(|| view! { <Paragraph class="heading" text=heading /> });
        collect_views(
            heading.into_iter().chain(
                controls
                    .into_iter()
                    .map(|(control, label)| view! { <ControlRow control label /> }),
            ),
        )
    };
    let class = match group {
        ParamGroup::Observed => "controls observed",
        ParamGroup::Query => "controls asked",
        _ => "controls",
    };
    view! { <Block class><MemoView value=controls render /></Block> }.into_any()
}

/// A choice whose options have more characters than this is a menu.
const MAX_SEGMENTED_TEXT_LENGTH: usize = 24;

fn create_element_id(control: Control, prefix: &str) -> String {
    format!("{prefix}-{}-{}", control.param.key, control.row)
}

fn submit_text(control: Control, text: &str) -> bool {
    let is_accepted = std::cell::Cell::new(false);
    store::update(&|state| is_accepted.set(state.enter_text(control, text)));
    is_accepted.get()
}

/// Creates a memo of the control's text, which follows its drag.
fn select_text(control: Control) -> Memo<String> {
    let format_cell = |cell: &Cell| match (cell, cell.text()) {
        // Long decimal expansions such as 1/0.09 are rounded for display only.
        (Cell::Number(value), text) if text.len() > 13 => {
            format_significant(*value, (3 + compute_decimal_exponent(*value)).clamp(4, 12))
        }
        (_, text) => text.to_string(),
    };
    store::create_memo(Box::new(move || {
        store::track_control(control);
        store::read_untracked(|state| {
            state
                .format_percentage(control)
                .or_else(|| state.cell(control).map(format_cell))
                .unwrap_or_default()
        })
    }))
}

/// The text field of a control, or of a cell in a table.
#[component]
pub fn ValueField(control: Control, id_prefix: &'static str, label: String) -> AnyView {
    let on_submit = move |text: &str| submit_text(control, text);
    view! { <TextField id=create_element_id(control, id_prefix) name=control.param.key label value=select_text(control) on_submit /> }.into_any()
}

#[component]
fn ControlRow(control: Control, label: String) -> AnyView {
    let (param, id) = (control.param, create_element_id(control, "field"));
    let name = [&label, " ", param.symbol].concat().trim().to_string();
    let create_field = || view! { <ValueField control id_prefix="field" label=name.clone() /> };
    let create_step_button = |text: &str, direction: &str, delta: f64| {
        let step = move || {
            _ = submit_text(
                control,
                &store::read_untracked(|state| {
                    format_exact(state.cell(control).map_or(0.0, Cell::number) + delta)
                }),
            )
        };
        view! { <Button class="symbol" text label=[direction, &label.to_ascii_lowercase()].concat() on_click=step /> }
    };
    let (class, inputs) = match param.kind {
        Kind::Choice([("off", _), ("on", _)]) => (
            "control choice",
            vec![
                view! { <Switch id=id.clone() name=param.key value=select_text(control) on_select=move |key: &str| _ = submit_text(control, key) /> },
            ],
        ),
        Kind::Choice(options)
            if options.len() <= 3
                && options.iter().map(|option| option.1.len()).sum::<usize>()
                    <= MAX_SEGMENTED_TEXT_LENGTH =>
        {
            let on_select = move |key: &str| _ = submit_text(control, key);
            (
                "control choice",
                vec![
                    view! { <SegmentedControl name=param.key label=param.label options value=select_text(control) on_select /> },
                ],
            )
        }
        Kind::Choice(options) => {
            let (options, on_select) = (list_options(options.iter().copied()), move |key: &str| {
                _ = submit_text(control, key)
            });
            (
                "control choice",
                vec![
                    view! { <Select id=id.clone() name=param.key label=param.label options value=select_text(control) on_select /> },
                ],
            )
        }
        Kind::Number(_) if param.names.is_some() => {
            ("control choice", vec![view! { <NameSelector control /> }])
        }
        Kind::Number(domain) if domain.slider_scale == SliderScale::None => (
            "control stepped",
            vec![
                create_step_button("‹", "Previous ", -1.0),
                create_field(),
                create_step_button("›", "Next ", 1.0),
            ],
        ),
        Kind::Number(_) => {
            let is_sweeping = store::create_memo(Box::new(move || animation::is_sweeping(control)));
            let mut inputs = vec![
                create_field(),
                view! { <Slider control name=name.clone() /> },
                view! { <Button class="symbol play" label=["Sweep ", &name].concat() pressed=is_sweeping on_click=move || animation::toggle_sweep(control) /> },
            ];
            let create_button = move |&(text, increment): &(&str, f64)| view! { <Button class="add-draws" text on_click=move || add_draws(control, increment) /> };
            if !param.increment_buttons.is_empty() {
                inputs.push(view! { <Block class="buttons">{collect_views(param.increment_buttons.iter().map(create_button))}</Block> });
            }
            ("control", inputs)
        }
        Kind::Text | Kind::State => ("control choice", vec![create_field()]),
    };
    view! { <div class=class><label for=id title=param.help>{label}"\u{a0}"<i>{param.symbol}</i></label>{collect_views(inputs)}</div> }.into_any()
}

/// A menu of the names that a selector parameter indexes.
#[component]
fn NameSelector(control: Control) -> AnyView {
    let options = store::select(|state| -> Options {
        let names = state
            .scenario
            .selector()
            .map_or(Vec::new(), |(_, names)| names);
        names
            .iter()
            .enumerate()
            .map(|(index, name)| ((index + 1).to_string(), truncate_text(name)))
            .collect()
    });
    let render = move |options| {
        let (label, on_select) = (control.param.label, move |index: &str| {
            _ = submit_text(control, index)
        });
        view! { <Select id=create_element_id(control, "field") name=control.param.key label options value=select_text(control) on_select /> }
    };
    view! { <MemoView value=options render /> }.into_any()
}

pub fn move_slider_to_stop(control: Control, index: usize) {
    let move_slider = |state: &mut AppState| {
        _ = state
            .get_slider_stops(control)
            .get(index)
            .inspect(|&&value| state.move_slider(control, value))
    };
    store::update_during_drag(control.param.key, control.row, &move_slider);
}

#[component]
fn Slider(control: Control, name: String) -> AnyView {
    thread_local! {
        /// Whether a key is held down on a slider. All its auto-repeats count as one gesture.
        static IS_KEY_HELD: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
    }
    let node = NodeRef::<leptos::html::Input>::new();
    let mut previous_stop_count = 0;
    spawn_effect(move || {
        store::track_control(control);
        let (stops, value) = store::read_untracked(|state| {
            (
                state.get_slider_stops(control),
                state.cell(control).map(Cell::number),
            )
        });
        let Some(input) = node.get() else { return };
        if std::mem::replace(&mut previous_stop_count, stops.len()) != stops.len() {
            input.set_max(&stops.len().saturating_sub(1).to_string());
        }
        // The slider's value updates the state only on its own input event, since it snaps any
        // assigned value to a stop.
        let stop_index =
            value.map_or(stops.len() / 2, |value| find_stop_index(&stops, value)) as f64;
        if input.value_as_number() != stop_index {
            input.set_value_as_number(stop_index);
        }
        let _ = input.set_attribute(
            "aria-valuetext",
            &value.map_or("not set".into(), |value| format_significant(value, 6)),
        );
    });
    let handle_input = move |event| {
        move_slider_to_stop(
            control,
            event_target::<web_sys::HtmlInputElement>(&event).value_as_number() as usize,
        )
    };
    let end_gesture = || {
        IS_KEY_HELD.set(false);
        store::end_drag();
    };
    view! {
        <input node_ref=node type="range" min="0" data-param=control.param.key aria-label=name on:input=handle_input
            on:focus=move |_| store::set_active_control(control) on:keydown=|_| IS_KEY_HELD.set(true) on:keyup=move |_| end_gesture()
            on:blur=move |_| IS_KEY_HELD.set(false) on:change=move |_| if !IS_KEY_HELD.get() { end_gesture() } />
    }
    .into_any()
}
