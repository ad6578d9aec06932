//! Example scenarios, each with a teaching note and a data source.

pub struct Example {
    pub key: &'static str,
    pub title: &'static str,
    /// What the example demonstrates.
    pub note: &'static str,
    /// The citation; empty for invented data.
    pub source: &'static str,
    pub query: &'static str,
    /// Each published result as (label, published value, template for the computed value).
    /// `difference` explains the discrepancies.
    pub published: &'static [(&'static str, &'static str, &'static str)],
    pub difference: &'static str,
}

impl Example {
    pub const fn new(
        key: &'static str,
        title: &'static str,
        query: &'static str,
        note: &'static str,
    ) -> Self {
        Self {
            key,
            title,
            note,
            source: "",
            query,
            published: &[],
            difference: "",
        }
    }

    pub const fn with_published_values(
        self,
        published: &'static [(&'static str, &'static str, &'static str)],
        difference: &'static str,
    ) -> Self {
        Self {
            published,
            difference,
            ..self
        }
    }

    pub const fn from(self, source: &'static str) -> Self {
        Self { source, ..self }
    }
}
