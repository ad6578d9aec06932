//! Memoizes the expensive parts of a panel, so that a change recomputes only what depends on it.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::{Context, PanelCache};
use crate::Result;
use crate::monitor::report_progress;
use crate::scenario::param::Kind;
use crate::scenario::{Param, Scenario};

struct CacheEntry {
    name: String,
    /// The scenario for which `value` was computed.
    scenario: Scenario,
    depends: fn(&Param) -> bool,
    /// It may have used a provisional result, so the next refinement invalidates it.
    is_derived: bool,
    value: Rc<dyn Any>,
}

#[derive(Default)]
pub struct MemoCache {
    entries: RefCell<Vec<CacheEntry>>,
    /// The number of completed drawings.
    pub drawing_count: Cell<u32>,
    /// Whether the drawing in progress has used a result that will be refined.
    pub is_provisional: Cell<bool>,
}

impl MemoCache {
    /// Discards the entries of [`Context::memoize_derived`] and [`Context::memoize_each`].
    pub fn discard_derived_entries(&self) {
        self.entries.borrow_mut().retain(|entry| !entry.is_derived);
    }
}

fn is_input(param: &Param) -> bool {
    param.kind != Kind::State
}

/// Computes the results for the indices below `count`, and reports the progress.
pub fn map_with_progress<T>(count: usize, compute: &dyn Fn(usize) -> Result<T>) -> Result<Vec<T>> {
    let mut results = Vec::with_capacity(count);
    for index in 0..count {
        report_progress(index as f64 / count as f64)?;
        results.push(compute(index)?);
    }
    Ok(results)
}

impl Context<'_> {
    /// The result of `compute`, cached until a parameter that satisfies `depends` changes.
    pub fn memoize_on<T: 'static>(
        &self,
        name: &str,
        depends: fn(&Param) -> bool,
        compute: &dyn Fn() -> Result<T>,
    ) -> Result<Rc<T>> {
        self.memoize(name, Some(depends), compute)
    }

    /// The result of `compute`, cached until any input changes or a provisional result is refined.
    pub fn memoize_derived<T: 'static>(
        &self,
        name: &str,
        compute: &dyn Fn() -> Result<T>,
    ) -> Result<Rc<T>> {
        self.memoize(name, None, compute)
    }

    /// [`map_with_progress`], cached as by [`Self::memoize_derived`].
    pub fn memoize_each<T: Clone + 'static>(
        &self,
        name: &str,
        count: usize,
        compute: &dyn Fn(usize) -> Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self
            .memoize_derived(name, &|| map_with_progress(count, compute))?
            .to_vec())
    }

    /// The first `count` terms of a sequence that only the parameters that satisfy `depends` affect. A
    /// later call with a larger `count` extends it.
    pub fn memoize_sequence<T: Clone + 'static>(
        &self,
        name: &str,
        depends: fn(&Param) -> bool,
        count: usize,
        compute: &dyn Fn(usize) -> Result<T>,
    ) -> Result<Vec<T>> {
        let terms = self.memoize_on(name, depends, &|| Ok(RefCell::new(Vec::new())))?;
        let start = terms.borrow().len();
        let new_terms = map_with_progress(count.saturating_sub(start), &|offset| {
            compute(start + offset)
        })?;
        terms.borrow_mut().extend(new_terms);
        Ok(terms.borrow()[..count].to_vec())
    }

    /// Calls `compute` on another `scenario`, with a cache of its own.
    pub fn run_isolated<T>(
        &self,
        scenario: &Scenario,
        compute: &dyn Fn(&Context) -> Result<T>,
    ) -> Result<T> {
        compute(&Context {
            is_variant: self.is_variant,
            ..Context::new(scenario, &PanelCache::default(), self.size_in_ems)
        })
    }

    /// Without `depends`, the entry depends on every input and on provisional results.
    fn memoize<T: 'static>(
        &self,
        name: &str,
        depends: Option<fn(&Param) -> bool>,
        compute: &dyn Fn() -> Result<T>,
    ) -> Result<Rc<T>> {
        if let Some(value) = self
            .find_entry(name, depends.unwrap_or(is_input))
            .and_then(|value| value.downcast().ok())
        {
            return Ok(value);
        }
        let value = Rc::new(compute()?);
        self.insert_entry(name, depends, value.clone());
        Ok(value)
    }

    fn find_entry(&self, name: &str, depends: fn(&Param) -> bool) -> Option<Rc<dyn Any>> {
        let mut entries = self.cache.memos.entries.borrow_mut();
        entries.retain(|entry| {
            entry.name != name || entry.scenario.is_equal_on(self.scenario, &depends)
        });
        entries
            .iter()
            .find(|entry| entry.name == name)
            .map(|entry| entry.value.clone())
    }

    /// Evicts every stale entry, whatever its name, so that the cache does not grow during a drag.
    fn insert_entry(&self, name: &str, depends: Option<fn(&Param) -> bool>, value: Rc<dyn Any>) {
        let mut entries = self.cache.memos.entries.borrow_mut();
        entries.retain(|entry| entry.scenario.is_equal_on(self.scenario, &entry.depends));
        entries.push(CacheEntry {
            depends: depends.unwrap_or(is_input),
            is_derived: depends.is_none(),
            name: name.into(),
            scenario: self.scenario.clone(),
            value,
        });
    }
}
