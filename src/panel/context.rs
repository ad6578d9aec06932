//! A panel's inputs and cache.

use std::cell::RefCell;

use super::Scale;
use super::memo_cache::MemoCache;
use super::page::{AXIS, Page};
use crate::chart::plot::Ticks;
use crate::chart::{Axis, MarkStyle, Point, Span};
use crate::math::Level;
use crate::scenario::Scenario;

/// The fraction of its length by which a provisional axis's ends may differ from the final ones.
const MAX_AXIS_MISMATCH: f64 = 0.12;

type Spans = Vec<(&'static str, Span)>;

/// The fitted axes. They persist until cleared, so that they do not move during a drag.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Axes {
    /// The spans by name.
    #[serde(deserialize_with = "crate::intern::deserialize_keyed")]
    pub spans: Spans,
    /// The names of the axes that were fitted to a provisional result.
    #[serde(deserialize_with = "crate::intern::deserialize_list")]
    pub provisional_names: Vec<&'static str>,
    /// The spans of a pinned scenario, which a newly fitted axis must also cover.
    #[serde(deserialize_with = "crate::intern::deserialize_keyed")]
    pub covered_spans: Spans,
}

/// Panel state that persists between renders.
#[derive(Default)]
pub struct PanelCache {
    pub axes: RefCell<Axes>,
    pub memos: MemoCache,
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub scenario: &'a Scenario,
    pub cache: &'a PanelCache,
    /// The figure's width and height in ems.
    pub size_in_ems: Point,

    /// Whether the caller draws a result that is still being refined, and then calls again.
    pub accepts_provisional: bool,
    /// Whether only the headline is needed, for one of many variants in a sensitivity analysis. A
    /// sampled fit may then be shorter.
    pub is_variant: bool,
    pub level: Level,
    pub ratios: bool,
    pub scale: Scale,
    /// The axis title for the display scale, or `None` to use the user's title.
    pub title: Option<&'static str>,
    /// The key of the most recently used control.
    pub active_control_key: &'static str,
}

impl<'a> Context<'a> {
    pub fn new(scenario: &'a Scenario, cache: &'a PanelCache, size_in_ems: Point) -> Self {
        Self {
            scenario,
            cache,
            size_in_ems,

            accepts_provisional: false,
            is_variant: false,
            scale: Scale::Plain,
            title: None,
            active_control_key: "",
            level: Level::new(scenario.get(Page::level)).unwrap_or(Level::USUAL),
            ratios: scenario.get(Page::exp),
        }
    }

    /// A copy for figures on another scale.
    pub fn with_scale(&self, scale: Scale, title: Option<&'static str>) -> Self {
        Self {
            scale,
            title,
            ratios: self.ratios && scale == Scale::Plain,
            ..*self
        }
    }

    /// The span cached under `name`, or else the result of `fit`, which is then cached.
    pub fn get_or_fit_span(&self, name: &'static str, fit: &dyn Fn() -> Span) -> Span {
        let find_span = |spans: &Spans| spans.iter().find(|axis| axis.0 == name).map(|axis| axis.1);
        let (cache, cached) = (self.cache, find_span(&self.cache.axes.borrow().spans));
        let is_provisional = cache.memos.is_provisional.get();
        let needs_check = !is_provisional && cache.axes.borrow().provisional_names.contains(&name);
        if let Some(span) = cached.filter(|_| !needs_check) {
            return span;
        }
        let current = fit();
        let pinned = find_span(&cache.axes.borrow().covered_spans).unwrap_or(current);
        let fitted = Span {
            low: current.low.min(pinned.low),
            high: current.high.max(pinned.high),
            ..current
        };
        // A provisional span close to the final one is retained, so that the figure does not jump.
        let is_similar = |span: &Span| {
            span.log == fitted.log
                && span
                    .fraction(fitted.low)
                    .abs()
                    .max((span.fraction(fitted.high) - 1.0).abs())
                    < MAX_AXIS_MISMATCH
        };
        let span = cached.filter(is_similar).unwrap_or(fitted);
        let Axes {
            spans,
            provisional_names,
            ..
        } = &mut *cache.axes.borrow_mut();
        spans.retain(|axis| axis.0 != name);
        spans.push((name, span));
        provisional_names.retain(|axis| *axis != name);
        provisional_names.extend(is_provisional.then_some(name));
        span
    }

    /// Whether `style` is hidden. Used to omit other marks that would reveal a hidden one.
    pub fn is_hidden(&self, style: MarkStyle) -> bool {
        self.scenario.get(Page::hide).contains(style.key)
    }

    pub fn is_wide(&self) -> bool {
        self.size_in_ems.0 >= crate::chart::layout::MIN_WIDE_LAYOUT_EMS
    }

    /// The axis of θ, with the scale's title or else the user's.
    pub fn create_theta_axis(&self, span: Span) -> Axis {
        let ticks = match self.scale {
            Scale::LogOdds => Ticks::Percent,
            _ if self.ratios => Ticks::Ratios,
            _ => Ticks::Numbers,
        };
        Axis {
            ticks,
            ..Axis::new(span, self.title.unwrap_or(&self.scenario.get(AXIS)))
        }
    }
}
