//! HTML exports: the app itself, optionally with an embedded lesson, and stand-alone documents.

use crate::text::escape_html;

/// The name of the `meta` element that contains the exported app's start link.
pub const START_LINK_ID: &str = "borrowing-lab-start";

/// Returns the app's HTML `source` with its start link replaced by `start`. The only HTML special
/// character in a link is `&`, so the encoded lesson cannot break out of the attribute.
pub fn embed_lesson(source: &str, start: Option<&str>) -> String {
    let tag_prefix = format!("<meta name=\"{START_LINK_ID}\" content=\"");
    let (head, rest) = source.split_once("<title>").unwrap_or((source, ""));
    let tag = start.map_or(String::new(), |link| {
        [&tag_prefix, &escape_html(link), "\">"].concat()
    });
    [
        head.split(&tag_prefix).next().unwrap_or(head),
        &tag,
        "<title>",
        rest,
    ]
    .concat()
}

/// Wraps `html` in a document whose content security policy allows only inline styles.
pub fn render_document(title: &str, html: &str) -> String {
    let title = escape_html(title);
    let style = "body{font:15px/1.4 Arial,sans-serif;max-width:50em;margin:2em auto}table{border-collapse:collapse}td,th{border:1px solid #999;padding:.4em;text-align:left;vertical-align:top}\
        section{break-inside:avoid;margin-top:1.5em;border-top:1px solid #bbb}h2{margin:.5em 0 .1em;font-size:1.2em}p,ol,ul{margin:.4em 0}svg{display:block;width:88%;height:auto}\
        .note,.note a{color:#555;font-size:13px;overflow-wrap:anywhere}@page{margin:14mm}@media print{body{margin:0 auto;font-size:10pt}}";
    let policy = "default-src 'none'; style-src 'unsafe-inline'";
    format!(
        "<!doctype html><html lang=en><meta charset=utf-8><meta http-equiv=Content-Security-Policy content=\"{policy}\"><title>{title}</title><style>{style}</style>{html}</html>\n"
    )
}
