//! Whatever reads as a number is finite, and is written in a way that reads back the same.
#![no_main]

use borrowing_lab_page::scenario::number::parse;
use borrowing_lab_page::text::{format_exact, format_significant};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(value) = parse(text) {
        assert!(value.is_finite());
        assert_eq!(parse(&format_exact(value)), Ok(value));
        assert!(!format_significant(value, 5).contains("NaN"));
    }
});
