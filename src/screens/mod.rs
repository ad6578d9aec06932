//! The screens. Each is a directory with its parameters, its examples and one file per panel.

pub mod catalogue;
pub mod clearance;
pub mod cohorts;
pub mod commensurate;
pub mod compare;
pub mod design;
mod diagram;
mod example;
pub mod growth;
mod heterogeneity;
pub mod mixed_effects;
pub mod mixture;
pub mod pathway;
mod population;
mod posterior;
mod prior_ess;
pub mod robust_prior;
pub mod scaling;
pub mod shrinkage;
mod sources;
pub mod subjects;
pub mod table_import;

use crate::chart::style::HIDEABLE_STYLES;
use crate::import::Review;
use crate::panel::page::Page;
use crate::panel::{Context, Fragment, Markup, PanelOutput};
use crate::scenario::param::ParamGroup;
use crate::scenario::{InputError, Key, Names, Scenario, Schema, decode};
use crate::text::truncate_text;
use table_import::{IMPORTED_ORIGIN, TableImport};

pub use example::Example;
pub use scaling::mark_as_derived;

pub static SCREENS: [&Screen; 10] = [
    &shrinkage::SCREEN,
    &commensurate::SCREEN,
    &mixture::SCREEN,
    &compare::SCREEN,
    &cohorts::SCREEN,
    &design::SCREEN,
    &subjects::SCREEN,
    &clearance::SCREEN,
    &pathway::SCREEN,
    &growth::SCREEN,
];

pub struct Panel {
    pub key: &'static str,
    pub title: &'static str,
    /// A template that describes the figure.
    pub caption: &'static str,
    /// The primary controls, for the presenter's and the embedded view.
    pub controls: &'static [&'static str],
    pub compute_output: fn(&Context) -> crate::Result<PanelOutput>,
}

impl Panel {
    /// The caption for a static image, without the dragging instructions.
    pub fn get_static_caption(&self) -> &'static str {
        self.caption.split(" Drag ").next().unwrap_or_default()
    }
}

pub struct Screen {
    pub key: &'static str,
    pub title: &'static str,
    pub schema: Schema,
    /// The first panel and the first example are the defaults.
    pub panels: &'static [Panel],
    pub examples: &'static [Example],
    /// The model and its assumptions, as HTML.
    pub about: &'static str,
    /// The panels that a report prints.
    pub report: &'static [&'static str],
    /// The example that the header opens, if the defaults do not demonstrate the screen's method.
    pub initial_example: Option<&'static str>,
    /// The prefix of each row's readouts on the `estimates` panel, if a row of the table has
    /// results of its own.
    pub row_results: Option<&'static str>,
    /// An R script that reproduces the analysis, if it has a closed form.
    pub r_script: fn(&Scenario) -> Option<&'static str>,
    /// The table importer. If `None`, each row is edited with sliders instead of in a table.
    pub import: Option<TableImport>,
    pub priors: &'static [scaling::DataPrior],
    /// The rows of the parameter table, if the screen has a structural model.
    pub model_parameters: &'static [mixed_effects::ModelParameter],
    /// Performs the corrective action of the warning with this id.
    pub apply_warning_action: fn(&str, &mut Scenario),
    /// Makes a scenario consistent with a choice that has just changed, and describes the
    /// adjustments.
    pub reconcile_scenario: fn(before: &Scenario, &mut Scenario) -> String,
    /// Returns a query string of defaults that depend on the link's key–value pairs.
    pub get_default_query: fn(&[(String, String)]) -> String,
    /// The first panel of each group of tabs, with the group's heading.
    pub panel_groups: &'static [(&'static str, &'static str)],
    /// Returns the label of the parameter with this key, if the scenario changes it.
    pub find_label: fn(&str, &Scenario) -> Option<&'static str>,
    /// Creates a scenario from a typed or pasted historical prior, and the previous scenario.
    pub import_prior: Option<PriorImport>,
    /// The export formats specific to this screen.
    pub files: &'static [ExportFormat],
    /// Whether the screen compares several posteriors, so that hiding one does not hide the others'
    /// results.
    pub has_multiple_posteriors: bool,
}

pub type PriorImport = fn(&str, &Scenario, &Review) -> Result<Scenario, InputError>;

pub struct ExportFormat {
    pub label: &'static str,
    pub extension: &'static str,
    pub write: fn(&Scenario) -> Option<String>,
    /// The message to show when `write` returns `None`.
    pub unavailable_message: &'static str,
}

/// Whether `scenario` began as an import or a transfer, and not as an example.
pub fn is_imported(scenario: &Scenario) -> bool {
    *scenario.get(Page::from) == *IMPORTED_ORIGIN
}

/// Finds the item with `key`, or returns [`InputError::Unknown`].
pub fn find_by_key<'a, T>(
    kind: &'static str,
    items: &'a [T],
    key_of: fn(&T) -> &'static str,
    key: &str,
) -> Result<&'a T, InputError> {
    let keys: Vec<_> = items.iter().map(key_of).collect();
    find_key_index(kind, &keys, key).map(|index| &items[index])
}

fn find_key_index(kind: &'static str, keys: &[&str], key: &str) -> Result<usize, InputError> {
    keys.iter()
        .position(|known| *known == key)
        .ok_or_else(|| InputError::Unknown {
            kind,
            name: truncate_text(key),
            allowed: keys.join(", "),
        })
}

impl Screen {
    /// The default field values.
    const DEFAULT: Self = Self {
        key: "",
        title: "",
        schema: Schema::plain(&[]),
        panels: &[],
        examples: &[],
        about: "",
        report: &[],
        initial_example: None,
        row_results: None,
        r_script: |_| None,
        import: None,
        priors: &[],
        model_parameters: &[],
        apply_warning_action: |_, _| {},
        reconcile_scenario: |_, _| String::new(),
        get_default_query: |_| String::new(),
        panel_groups: &[],
        find_label: |_, _| None,
        import_prior: None,
        files: &[],
        has_multiple_posteriors: false,
    };

    pub fn find_by_key(key: &str) -> Result<&'static Self, InputError> {
        find_by_key("screen", &SCREENS, |screen| screen.key, key).copied()
    }

    /// Parses a link's `query` into a scenario, with an error for each invalid part.
    pub fn open(&'static self, query: &str) -> (Scenario, Vec<InputError>) {
        self.apply_link(self.create_link_base(query), query)
    }

    /// Creates the defaults that `query` is applied to.
    pub fn create_link_base(&'static self, query: &str) -> Scenario {
        let (mut scenario, pairs) = (Scenario::defaults(&self.schema), decode(query));
        scenario.apply_query(&(self.get_default_query)(&pairs));
        scenario
    }

    /// As [`Self::open`], starting from `scenario` instead of the defaults.
    pub fn apply_link(
        &'static self,
        mut scenario: Scenario,
        query: &str,
    ) -> (Scenario, Vec<InputError>) {
        let pairs = decode(query);
        let requested_example = pairs.iter().find(|pair| pair.0 == Page::example.name);
        if let Some(example) = requested_example
            .and_then(|(_, key)| self.examples.iter().find(|example| example.key == key))
        {
            scenario = self.open_example(example);
        }
        let mut errors = scenario.apply_query(query);
        let keys: Vec<_> = scenario.params().map(|param| param.key).collect();
        let examples = || -> Vec<_> { self.examples.iter().map(|example| example.key).collect() };
        let lists: [(&str, &str, Vec<&str>); 6] = [
            (
                Page::panel.name,
                "panel",
                self.panels.iter().map(|panel| panel.key).collect(),
            ),
            (Page::example.name, "example", examples()),
            (
                Page::from.name,
                "example",
                [examples(), vec![IMPORTED_ORIGIN]].concat(),
            ),
            (Page::auto.name, "setting", keys.clone()),
            (Page::own.name, "setting", keys),
            (
                Page::hide.name,
                "curve",
                HIDEABLE_STYLES.iter().map(|style| style.key).collect(),
            ),
        ];
        for (key, kind, known) in lists {
            let key = Key::<Names>::new(key);
            let is_known = |name: &&str| {
                find_key_index(kind, &known, name)
                    .map_err(|error| errors.push(error))
                    .is_ok()
            };
            let valid_names: Names = scenario
                .get(key)
                .iter()
                .take(100)
                .filter(is_known)
                .collect();
            scenario.set_value(key, valid_names);
        }

        scenario.set_value(Page::example, "");
        scenario.set_value(Page::panel, self.panel(&scenario).key);
        if let Some(error) = Scenario::defaults(&self.schema)
            .apply_query(&scenario.get(Page::pin))
            .first()
        {
            errors.push(InputError::Other(format!(
                "The link’s pin is unusable. {error}"
            )));
            scenario.set_value(Page::pin, "");
        }
        (scenario, errors)
    }

    /// The label of `param`. That of an uncertain model parameter says that it is a prior median.
    pub fn get_label(&self, param: &crate::scenario::Param, scenario: &Scenario) -> String {
        let is_prior_median = |parameter: &mixed_effects::ModelParameter| {
            parameter.value.name == param.key
                && parameter.options.len() > 1
                && scenario.get(parameter.prior_sd) > 0.0
        };
        if self.model_parameters.iter().any(is_prior_median) {
            ["Prior median of ", &param.get_inline_label()].concat()
        } else {
            (self.find_label)(param.key, scenario)
                .unwrap_or(param.label)
                .into()
        }
    }

    /// Encodes `scenario` so that [`Self::open`] restores it, with its unused and cleared values.
    pub fn encode(&'static self, scenario: &Scenario) -> String {
        scenario.to_query_over(&self.create_link_base(&scenario.to_query()))
    }

    pub fn create_link(&'static self, scenario: &Scenario) -> String {
        ["#/", self.key, "?", &self.encode(scenario)].concat()
    }

    pub fn panel(&self, scenario: &Scenario) -> &'static Panel {
        let key = scenario.get(Page::panel);
        self.panels
            .iter()
            .find(|panel| *panel.key == *key)
            .unwrap_or(&self.panels[0])
    }

    /// The example that the scenario began as.
    pub fn example(&self, scenario: &Scenario) -> &'static Example {
        let key = scenario.get(Page::from);
        self.examples
            .iter()
            .find(|example| *example.key == *key)
            .unwrap_or(&self.examples[0])
    }

    pub fn open_example(&'static self, example: &Example) -> Scenario {
        let mut scenario = self.open(example.query).0;
        scenario.set_value(Page::from, example.key);
        scenario
    }

    /// Replaces `scenario` with the example `key`, after a choice that its data do not support, and
    /// returns a notice.
    fn replace_with_example(&'static self, scenario: &mut Scenario, key: &str) -> String {
        let example = self
            .examples
            .iter()
            .find(|example| example.key == key)
            .unwrap_or(&self.examples[0]);
        let before = std::mem::replace(scenario, self.open_example(example));
        scenario.copy(
            &before,
            &[Page::panel.name, Page::view.name, Page::level.name],
        );
        format!(
            "That takes other data, so here is the example “{}” to edit. Undo brings yours back.",
            example.title
        )
    }

    /// Creates the scenario that the screen opens with.
    pub fn create_initial_scenario(&'static self) -> Scenario {
        let example = self
            .examples
            .iter()
            .find(|example| Some(example.key) == self.initial_example);
        example.map_or_else(|| self.open("").0, |example| self.open_example(example))
    }

    /// Renders the example's published results beside those of `output`. Returns `None` if
    /// `scenario` differs from the example.
    pub fn render_published_table(
        &'static self,
        scenario: &Scenario,
        output: &PanelOutput,
    ) -> Option<Markup> {
        let (example, mut table) = (self.example(scenario), Markup::default());
        let computed = example
            .published
            .iter()
            .map(|row| (row, Markup::from_template(row.2, output, scenario)));
        let rows: Vec<_> = computed
            .filter(|(_, computed)| {
                !computed
                    .0
                    .iter()
                    .any(|fragment| matches!(fragment, Fragment::Unknown(_)))
            })
            .collect();
        if rows.is_empty() || !self.is_at_example(scenario) {
            return None;
        }
        table.push_html(
            "<table tabindex=0><tr><th scope=col>Figure<th scope=col>Published<th scope=col>Here",
        );
        for ((label, published, _), computed) in rows {
            table
                .push_html("<tr><th scope=row>")
                .push_html(label)
                .push_html("<td>")
                .push_html(published)
                .push_html("<td>")
                .0
                .extend(computed.0);
        }
        table
            .push_html("</table><p>")
            .push_html(example.difference)
            .push_html("</p>");
        Some(table)
    }

    /// Whether the model and the data still equal the example's, so that its note still applies.
    pub fn is_at_example(&'static self, scenario: &Scenario) -> bool {
        self.open_example(self.example(scenario))
            .is_equal_on(scenario, &|param| param.group != ParamGroup::Display)
    }

    /// Finds the example whose data `scenario` still has, so that its citation is never attached to
    /// user data.
    pub fn find_data_source(&'static self, scenario: &Scenario) -> Option<&'static Example> {
        let example = self.example(scenario);
        // Design's data include its historical prior.
        let is_data = |param: &crate::scenario::Param| {
            param.group == ParamGroup::Observed
                || param.group == ParamGroup::AdvancedPrior && param.column.is_some()
        };
        (!is_imported(scenario) && self.open_example(example).is_equal_on(scenario, &is_data))
            .then_some(example)
    }
}
