//! The WebAssembly interface.

use serde_json::json;
use wasm_bindgen::prelude::wasm_bindgen;

/// Returns a JSON result: `{"Ok": [{"name", "text"}]}` or `{"Err": message}`.
#[wasm_bindgen]
pub fn convert_workbook(bytes: &[u8]) -> String {
    let result = match crate::read_workbook(bytes) {
        Ok(worksheets) => {
            json!({ "Ok": worksheets.iter().map(|sheet| json!({ "name": sheet.name, "text": sheet.text })).collect::<Vec<_>>() })
        }
        Err(error) => json!({ "Err": error.to_string() }),
    };
    result.to_string()
}
