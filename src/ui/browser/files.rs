//! File reading and downloads.

use wasm_bindgen::prelude::*;
use web_sys::{Blob, File, FileReader, HtmlAnchorElement, Url};

/// Reads a file as text: UTF-8, or UTF-16 if it begins with that byte-order mark.
pub fn read_text(file: &File, on_complete: impl FnOnce(Option<String>) + 'static) {
    let Ok(reader) = FileReader::new() else {
        return on_complete(None);
    };
    let result_reader = reader.clone();
    reader.set_onloadend(Some(
        Closure::once_into_js(move || {
            on_complete(
                result_reader
                    .result()
                    .ok()
                    .and_then(|text| text.as_string()),
            )
        })
        .unchecked_ref(),
    ));
    // A new reader is idle, so this call cannot fail. A read error also fires `loadend`.
    let _ = reader.read_as_text(file);
}

pub fn list_files(files: Option<web_sys::FileList>) -> Vec<File> {
    files.map_or(Vec::new(), |files| {
        (0..files.length())
            .filter_map(|index| files.get(index))
            .collect()
    })
}

/// Converts a workbook with `web/workbook.js`. The result is JSON, or `None` if the reader trapped.
pub fn convert_workbook(file: &File, on_complete: fn(Option<String>)) {
    let callback = Closure::once_into_js(move |json: JsValue| on_complete(json.as_string()));
    let convert = js_sys::Reflect::get(&super::window(), &"borrowingLabConvertWorkbook".into());
    if convert
        .and_then(|convert| {
            convert
                .unchecked_into::<js_sys::Function>()
                .call2(&JsValue::NULL, file, &callback)
        })
        .is_err()
    {
        on_complete(None);
    }
}

pub fn download_url(name: &str, url: &str) {
    if let Ok(anchor) = super::document().create_element("a") {
        let anchor: HtmlAnchorElement = anchor.unchecked_into();
        anchor.set_href(url);
        anchor.set_download(name);
        anchor.click();
    }
}

pub fn download_text(name: &str, text: &str) {
    let options = web_sys::BlobPropertyBag::new();
    // A phone adds ".txt" to the name of a file that is typed as plain text, or not at all.
    options.set_type(match name.rsplit('.').next() {
        Some("csv") => "text/csv;charset=utf-8",
        Some("svg") => "image/svg+xml",
        Some("html") => "text/html;charset=utf-8",
        Some("md") => "text/markdown;charset=utf-8",
        Some("json") => "application/json",
        _ => "application/octet-stream",
    });
    let blob = Blob::new_with_str_sequence_and_options(&js_sys::Array::of1(&text.into()), &options);
    if let Ok(url) = blob.and_then(|blob| Url::create_object_url_with_blob(&blob)) {
        download_url(name, &url);
        super::set_timeout(30_000.0, move || _ = Url::revoke_object_url(&url));
    }
}
