//! The computations that can run in a worker, and the messages that request and answer them.

use serde::{Deserialize, Serialize};

use crate::chart::Surface;
use crate::chart::scene::Shape;
use crate::export::{EXPORT_SIZE_IN_EMS, report, tables};
use crate::lessons::{ClassResults, Lesson, NamedFile, mark_class};
use crate::panel::{Axes, Context, PanelCache};
use crate::scenario::InputError;
use crate::state::{
    AppState, ImportEvaluation, ImportRequest, RenderedFigure, ScenarioSnapshot, StateSnapshot,
};
use crate::state::{render_handout, render_thumbnail, write_moodle_quiz};
use crate::transfers::list_transfers;

#[derive(Serialize, Deserialize)]
pub enum Job {
    /// With `accepts_provisional`, repeating the job gives a sampled fit's next result.
    DrawFigure {
        surface: Surface,
        accepts_provisional: bool,
    },
    DrawSlide,
    WriteCsv,
    WriteReport {
        url: String,
        /// In ISO 8601.
        date: String,
        import_notes: String,
    },
    DrawThumbnail {
        link: String,
        is_dark: bool,
    },
    WriteHandout {
        base_url: String,
        includes_answers: bool,
    },
    /// The number of variants of each question.
    WriteMoodleQuiz(usize),
    MarkClass(Vec<NamedFile>),
    EvaluateImport(ImportRequest),
    /// The index is into the screen's transfers.
    ComputeTransfer(usize),
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    /// The completed fraction of the current stage. Another reply follows.
    Progress(f64),
    Figure(Box<RenderedFigure>, Axes),
    Slide(Vec<Shape>),
    Document(String),
    Class(ClassResults),
    Import(Box<ImportEvaluation>),
    Transfer(ScenarioSnapshot),
    Failure(String),
}

impl Job {
    pub fn run(&self, state: &AppState) -> Reply {
        self.try_run(state)
            .unwrap_or_else(|error| Reply::Failure(error.to_string()))
    }

    fn try_run(&self, state: &AppState) -> Result<Reply, InputError> {
        let cache = PanelCache::default();
        let context = Context::new(&state.scenario, &cache, EXPORT_SIZE_IN_EMS);
        let get_lesson = || {
            state
                .player
                .position
                .as_ref()
                .map(|position| position.0.clone())
                .ok_or(InputError::Other("No lesson is open.".into()))
        };
        Ok(match self {
            Self::DrawThumbnail { link, is_dark } => {
                Reply::Document(render_thumbnail(link, *is_dark)?)
            }
            Self::WriteHandout {
                base_url,
                includes_answers,
            } => Reply::Document(render_handout(&get_lesson()?, base_url, *includes_answers)?),
            Self::WriteMoodleQuiz(variant_count) => {
                Reply::Document(write_moodle_quiz(&get_lesson()?, *variant_count)?)
            }
            Self::MarkClass(files) => Reply::Class(mark_class(
                get_lesson()
                    .into_iter()
                    .chain(Lesson::list_built_in())
                    .collect(),
                files,
            )?),
            Self::DrawFigure {
                surface,
                accepts_provisional,
            } => {
                let figure = state
                    .create_renderer()
                    .draw(*surface, *accepts_provisional)?;
                Reply::Figure(Box::new(figure), state.figure.get_axes())
            }
            Self::DrawSlide => Reply::Slide(state.draw_slide()?),
            Self::WriteCsv => Reply::Document(tables::write_csv_export(&context, state.screen)?),
            Self::WriteReport {
                url,
                date,
                import_notes,
            } => Reply::Document(report::render_html(
                &context,
                state.screen,
                url,
                date,
                import_notes,
            )?),
            Self::EvaluateImport(request) => {
                Reply::Import(Box::new(state.evaluate_import(request)))
            }
            Self::ComputeTransfer(index) => {
                Reply::Transfer(state.compute_transfer(&list_transfers(state.screen)[*index])?)
            }
        })
    }

    /// Serializes the job with the part of `state` that it needs.
    pub fn encode(&self, state: &AppState) -> Vec<u8> {
        let needs_inactive_screens =
            matches!(self, Self::EvaluateImport(_) | Self::ComputeTransfer(_));
        // Serializing to a vector cannot fail.
        postcard::to_vec(&(state.create_snapshot(needs_inactive_screens), self)).unwrap_or_default()
    }
}

/// Runs a message from [`Job::encode`] on a worker's `state`, whose caches persist between jobs.
pub fn run_encoded_job(state: &mut AppState, message: &[u8]) -> Reply {
    match postcard::from_bytes::<(StateSnapshot, Job)>(message) {
        Ok((snapshot, job)) => {
            state.restore_snapshot(snapshot);
            job.run(state)
        }
        Err(_) => Reply::create_worker_failure(),
    }
}

impl Reply {
    pub fn create_worker_failure() -> Self {
        Self::Failure("The background computation has failed, perhaps for lack of memory. Your data and settings are unchanged: change a setting or reload the page to try again.".into())
    }

    pub fn encode(&self) -> Vec<u8> {
        postcard::to_vec(self).unwrap_or_default()
    }

    pub fn decode(message: &[u8]) -> Self {
        postcard::from_bytes(message).unwrap_or_else(|_| Self::create_worker_failure())
    }
}
