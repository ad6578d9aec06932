//! Computes the panel output and the scene for the current state, including the pinned overlay and
//! the student's guess.

mod pinned_overlay;

use std::cell::{Cell, RefCell};

use serde::{Deserialize, Serialize};

use crate::chart::layout::arrange;
use crate::chart::plot::{Height, Ticks};
use crate::chart::scene::Shape;
use crate::chart::style::{POOLED, THRESHOLD};
use crate::chart::{Handle, Mark, MarkStyle, Scene, Surface};
use crate::lessons::{Lesson, Step};
use crate::panel::page::Page;
use crate::panel::{Axes, Context, PanelCache, PanelOutput};
use crate::scenario::Scenario;
use crate::scenario::param::ParamGroup;
use crate::screens::{Panel, Screen};
use crate::{Error, Result};

/// The style of a student's guess and of a step's annotation lines.
const ANNOTATION_STYLE: MarkStyle = MarkStyle {
    key: "",
    ..POOLED.solid()
};

#[derive(Default, Serialize, Deserialize)]
pub struct RenderedFigure {
    pub output: PanelOutput,
    pub backdrop: Vec<Shape>,
    pub scene: Scene,
    /// The marks that have a checkbox.
    pub toggles: Vec<MarkStyle>,
    /// A fit is still being refined, so the panel must be drawn again.
    pub is_provisional: bool,
}

/// The caches of the figure, which persist between renders.
#[derive(Default)]
pub struct FigureCache {
    pub(super) panel: PanelCache,
    pinned: PanelCache,
    overlay: RefCell<Option<pinned_overlay::PinnedOverlay>>,
    /// The keys of the last rendered screen and panel, and the styles of their visibility toggles.
    last_toggles: Cell<((&'static str, &'static str), Vec<MarkStyle>)>,
    /// Incremented whenever the axes are reset.
    pub axes_version: u32,
}

impl FigureCache {
    pub fn reset_axes(&mut self) {
        self.axes_version = self.axes_version.wrapping_add(1);
        self.set_axes(Axes::default());
    }

    pub fn get_axes(&self) -> Axes {
        self.panel.axes.borrow().clone()
    }

    pub fn set_axes(&mut self, axes: Axes) {
        self.panel.axes.replace(axes);
        self.invalidate_overlay();
    }

    pub fn invalidate_overlay(&mut self) {
        self.overlay.take();
    }

    pub fn clear_results(&mut self) {
        (self.panel, self.pinned) = Default::default();
    }
}

/// Draws one state of the page.
pub struct FigureRenderer<'a> {
    pub screen: &'static Screen,
    pub scenario: &'a Scenario,
    /// The open lesson, and the index of its current step.
    pub lesson: Option<(&'a Lesson, usize)>,
    pub is_start_page: bool,
    pub active_control_key: &'static str,
    pub cache: &'a FigureCache,
}

impl FigureRenderer<'_> {
    fn panel(&self) -> &'static Panel {
        self.screen.panel(self.scenario)
    }

    fn step(&self) -> Option<&Step> {
        self.lesson.map(|(lesson, index)| &lesson.steps[index])
    }

    fn is_pinned(&self) -> bool {
        self.scenario.has(Page::pin)
    }

    /// Lists the styles of the marks that can be hidden. A panel may omit a hidden mark, so styles
    /// from earlier renders stay in the list while any mark is hidden.
    fn list_toggles(&self, output: &PanelOutput) -> Vec<MarkStyle> {
        let hidden = self.scenario.get(Page::hide);
        let (panel_key, mut toggles) = self.cache.last_toggles.take();
        if panel_key != (self.screen.key, self.panel().key) || hidden.iter().next().is_none() {
            toggles.clear();
        }
        let drawn_styles = output
            .plots
            .iter()
            .flat_map(|plot| &plot.marks)
            .map(|(style, _)| style);
        for style in drawn_styles.chain(
            crate::chart::style::HIDEABLE_STYLES
                .iter()
                .filter(|style| hidden.contains(style.key)),
        ) {
            if !style.key.is_empty()
                && !style.name.is_empty()
                && toggles.iter().all(|listed| listed.key != style.key)
            {
                toggles.push(*style);
            }
        }
        self.cache
            .last_toggles
            .set(((self.screen.key, self.panel().key), toggles.clone()));
        toggles
    }

    /// Returns the scenario of the paired question or answer step, if it uses the same panel and
    /// differs in more than display settings.
    fn get_paired_scenario(&self) -> Option<&Scenario> {
        let (lesson, index) = self.lesson?;
        let other = &lesson.find_paired_step(index)?.start;
        let differs =
            !other.is_equal_on(self.scenario, &|param| param.group != ParamGroup::Display);
        (differs && self.screen.panel(other).key == self.panel().key).then_some(other)
    }

    /// Makes newly fitted axes cover the paired step's scenario, or else the pinned one, so that
    /// they stay fixed between a question and its answer.
    fn include_other_axes(&self, context: &Context) -> Result<()> {
        let axes = self.cache.get_axes();
        if !axes.spans.is_empty() || !axes.covered_spans.is_empty() {
            return Ok(());
        }
        let other = self
            .get_paired_scenario()
            .cloned()
            .or_else(|| self.is_pinned().then(|| self.get_pinned_scenario()));
        if let Some(other) = other {
            self.compute_other_plots(context, &other, Vec::new())?;
            self.cache.panel.axes.borrow_mut().covered_spans = self.cache.pinned.axes.take().spans;
        }
        Ok(())
    }

    fn compute_output(&self, context: &Context) -> Result<PanelOutput> {
        self.include_other_axes(context)?;
        if !self.cache.panel.axes.borrow().provisional_names.is_empty() {
            self.cache.overlay.take();
        }
        let mut output = (self.panel().compute_output)(context)?;
        if self.is_pinned() {
            self.underlay_pinned_plots(&mut output.plots, context)?;
        }
        self.apply_step_settings(&mut output, context.size_in_ems)?;
        Ok(output)
    }

    /// Renders the panel. If `accepts_provisional`, each call gives a sampled fit's next intermediate
    /// result. The only error is [`Error::Cancelled`]: any other is shown in place of the figure.
    pub fn draw(&self, surface: Surface, accepts_provisional: bool) -> Result<RenderedFigure> {
        let memos = &self.cache.panel.memos;
        memos.is_provisional.set(false);
        let Surface { rect, theme } = surface;
        let size_in_ems = (
            (rect.right - rect.left) / theme.em,
            (rect.bottom - rect.top) / theme.em,
        );
        let mut output = match self.compute_output(&Context {
            accepts_provisional,
            active_control_key: self.active_control_key,
            ..Context::new(self.scenario, &self.cache.panel, size_in_ems)
        }) {
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            output => output.unwrap_or_else(PanelOutput::from_error),
        };
        let main_plot = output
            .plots
            .iter_mut()
            .find(|plot| matches!(plot.height, Height::Share(_)));
        if let (Some(guess), Some(plot)) = (self.scenario.get(Page::guess), main_plot) {
            plot.add_vertical_line(ANNOTATION_STYLE.thin(), guess, "Your guess");
            plot.add_handle(
                ANNOTATION_STYLE,
                Handle::new(Page::guess.name, (guess, plot.y.span.at(0.3))),
            );
        }
        let layout = arrange(&output.plots, rect, theme);
        let hidden = self.scenario.get(Page::hide);
        // Lessons and the start page omit the effect threshold mark.
        let omits_threshold = self.lesson.is_some() || self.is_start_page;
        let is_hidden = |style: &MarkStyle| {
            hidden.contains(style.key) || omits_threshold && *style == THRESHOLD
        };
        let scene = layout.build_scene(&output.plots, theme, &is_hidden);
        memos.drawing_count.update(|count| count.wrapping_add(1));
        Ok(RenderedFigure {
            is_provisional: memos.is_provisional.get(),
            toggles: self.list_toggles(&output),
            output,
            backdrop: layout.backdrop,
            scene,
        })
    }

    /// Adds the readouts of the step's own panel, so that its text resolves on any panel, and its
    /// annotation lines. In a question, disables the handles of parameters that have no control.
    fn apply_step_settings(&self, output: &mut PanelOutput, size_in_ems: (f64, f64)) -> Result<()> {
        let Some(step) = self.step() else {
            return Ok(());
        };
        let step_panel = self.screen.panel(&step.start);
        if step_panel.key != self.panel().key {
            let mut scenario = self.scenario.clone();
            scenario.set_value(Page::panel, step_panel.key);
            output.readouts.extend(
                (step_panel.compute_output)(&Context::new(
                    &scenario,
                    &PanelCache::default(),
                    size_in_ems,
                ))?
                .readouts,
            );
        }
        let marks = step
            .marks
            .iter()
            .filter(|_| step_panel.key == self.panel().key);
        let marks: Vec<_> = marks
            .filter_map(|(name, label)| {
                Some((output.lookup(self.scenario, name)?.number()?, label))
            })
            .collect();

        let ticked_axis_span = output
            .plots
            .iter()
            .rfind(|plot| plot.x.ticks != Ticks::None)
            .map(|plot| plot.x.span);
        if let Some(plot) = output.plots.iter_mut().rfind(|plot| {
            matches!(plot.height, Height::Share(_)) && Some(plot.x.span) == ticked_axis_span
        }) {
            marks.into_iter().for_each(|(position, label)| {
                plot.add_vertical_line(ANNOTATION_STYLE.thin(), position, label)
            });
        }
        if step.question().is_some() {
            let is_locked_handle = |mark: &Mark| matches!(mark, Mark::Handle(handle, _) if !step.has_control(handle.key));
            for (_, mark) in output
                .plots
                .iter_mut()
                .flat_map(|plot| &mut plot.marks)
                .filter(|(_, mark)| is_locked_handle(mark))
            {
                // Data points stay visible. Labels refer to lines by index, so no mark is removed.
                *mark = match mark {
                    Mark::Handle(point_handle, true) if point_handle.vertical => {
                        Mark::Dot(point_handle.at)
                    }
                    _ => Mark::Line(Vec::new()),
                };
            }
        }
        Ok(())
    }
}
