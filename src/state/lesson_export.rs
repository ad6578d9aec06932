//! Renders whole lessons: as a handout, or as question variants for Moodle.

use std::rc::Rc;

use super::AppState;
use crate::chart::{Surface, Theme, paint};
use crate::export::moodle::{MoodleAnswer, MoodleChoice, MoodleQuestion, write_quiz};
use crate::lessons::{Lesson, Role};
use crate::markdown::SafeHtml;
use crate::monitor::report_progress;
use crate::panel::{Markup, PanelOutput};
use crate::scenario::InputError;
use crate::text::escape_html;

pub const MAX_VARIANT_COUNT: usize = 200;
const FIGURE_SIZE: (f64, f64) = (720.0, 340.0);
const FIGURE_THEME: Theme = Theme {
    em: 14.0,
    dark: false,
};

impl AppState {
    /// Opens a step, and returns its panel's output and its figure as SVG.
    fn render_step(
        &mut self,
        lesson: &Rc<Lesson>,
        index: usize,
    ) -> crate::Result<(PanelOutput, String)> {
        self.show_step(lesson.clone(), index);
        let figure = self.draw(Surface::new(FIGURE_SIZE.0, FIGURE_SIZE.1, FIGURE_THEME))?;
        Ok((
            figure.output,
            paint::render_svg(
                &[figure.backdrop, figure.scene.shapes].concat(),
                FIGURE_SIZE,
                FIGURE_THEME,
            ),
        ))
    }

    fn fill_html(&self, html: &SafeHtml, output: &PanelOutput) -> String {
        Markup::default()
            .fill_prose(html, output, &self.scenario)
            .to_html()
    }
}

/// Renders every step with its figure and its link. `base_url` is the part of a link before `#`.
pub fn render_handout(
    lesson: &Rc<Lesson>,
    base_url: &str,
    includes_answers: bool,
) -> crate::Result<String> {
    let (mut state, mut html) = (
        AppState::default(),
        format!(
            "<h1>{}</h1><p>{}</p>",
            escape_html(&lesson.title),
            escape_html(&lesson.summary)
        ),
    );
    for (index, step) in lesson
        .steps
        .iter()
        .enumerate()
        .filter(|(_, step)| includes_answers || !matches!(step.role, Role::Answer))
    {
        report_progress(index as f64 / lesson.steps.len() as f64)?;
        let (output, svg) = state.render_step(lesson, index)?;
        let [title, subtitle] = state.get_heading_templates(&output).map(|template| {
            Markup::default()
                .fill_text(template, &output, &state.scenario)
                .to_html()
        });
        let suffix = if matches!(step.role, Role::Answer) {
            " (answer)"
        } else {
            ""
        };
        html += &format!(
            "<section><h2>{}. {title}{suffix}</h2><p class=note>{subtitle}</p>{svg}{}",
            index + 1,
            state.fill_html(&step.body, &output)
        );
        if let Some(question) = step
            .question()
            .filter(|question| !question.choices.is_empty())
        {
            let render_choice = |choice: &crate::lessons::Choice| {
                [
                    "<li>",
                    &state.fill_html(&SafeHtml::render_inline(&choice.text), &output),
                    if includes_answers && choice.is_right {
                        " <b>(correct)</b>"
                    } else {
                        ""
                    },
                ]
                .concat()
            };
            html += &format!(
                "<ol type=A>{}</ol>",
                question
                    .choices
                    .iter()
                    .map(render_choice)
                    .collect::<String>()
            );
        }
        // A custom lesson's text would be repeated in every link. Its saved HTML file supplies the text instead.
        html += &format!(
            "<p class=note><a href=\"{0}\">{0}</a></p></section>",
            escape_html(&[base_url, &lesson.link(index), &lesson.get_student_suffix()].concat())
        );
    }
    Ok(crate::export::page::render_document(&lesson.title, &html))
}

/// Writes `variant_count` variants of each choice or numeric question that varies, and one of each that does not.
pub fn write_moodle_quiz(lesson: &Rc<Lesson>, variant_count: usize) -> Result<String, InputError> {
    let variants: Vec<Rc<Lesson>> = (1..=variant_count.min(MAX_VARIANT_COUNT))
        .map(|number| lesson.create_variant(&format!("variant {number}")))
        .collect();
    let (mut state, mut questions) = (AppState::default(), Vec::new());
    for (index, step) in lesson.steps.iter().enumerate() {
        let Some(question) = step
            .question()
            .filter(|question| !question.choices.is_empty() || question.numeric_answer.is_some())
        else {
            continue;
        };
        for (variant, number) in
            variants
                .iter()
                .zip(1..)
                .take(if step.is_varied { variant_count } else { 1 })
        {
            report_progress(index as f64 / lesson.steps.len() as f64)?;
            let (solution_output, _) = state.render_step(variant, index + 1)?;
            let solution_html = state.fill_html(&variant.steps[index + 1].body, &solution_output);
            let (output, figure_svg) = state.render_step(variant, index)?;
            let render_inline =
                |text: &str| state.fill_html(&SafeHtml::render_inline(text), &output);
            let answer = match &question.numeric_answer {
                Some(answer) => {
                    let error = || {
                        InputError::Other(format!(
                            "The answer to “{}” is not a finite number in every variant.",
                            step.title
                        ))
                    };
                    let [value, tolerance] = answer
                        .evaluate(&output, &state.scenario)
                        .ok_or_else(error)?;
                    MoodleAnswer::Number { value, tolerance }
                }
                None => MoodleAnswer::Choices(
                    question
                        .choices
                        .iter()
                        .map(|choice| MoodleChoice {
                            html: render_inline(&choice.text),
                            is_right: choice.is_right,
                            feedback_html: render_inline(&choice.reply),
                        })
                        .collect(),
                ),
            };
            questions.push(MoodleQuestion {
                category: [
                    lesson.title.clone(),
                    format!("{} ({})", step.title, step.name),
                ],
                name: format!("{}, variant {number}", step.title),
                html: state.fill_html(&step.body, &output),
                figure_svg,
                solution_html,
                answer,
            });
        }
    }
    if questions.is_empty() {
        return Err(InputError::Other(
            "This lesson has no question with choices or a numeric answer.".into(),
        ));
    }
    write_quiz(&questions)
        .map_err(|_| InputError::Other("The questions could not be written as XML.".into()))
}
