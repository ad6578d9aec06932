//! Converts Markdown with LaTeX to HTML with MathML. The input is untrusted, so raw HTML, images
//! and links other than `https://` and `#/` are rendered as text. A `{placeholder}` passes through
//! unchanged; in a formula it is written `\val{name}`.

use math_core::{LatexToMathML, MathCoreConfig, MathDisplay};
use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd, html};

/// Limits the converter's recursion depth. No formula on a slide is longer.
const MAX_FORMULA_LENGTH: usize = 400;

pub fn is_placeholder_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || "._-:%^".contains(character)
}

/// Checks the converter's output against an allowlist of elements and attributes, because it leaves
/// some text unescaped, such as that of `\operatorname`.
fn is_only_mathml(mathml: &str) -> bool {
    const ELEMENTS: &str = "math mi mn mo mrow mtext mfrac msqrt mroot msub msup msubsup mover munder munderover mspace mstyle mtable mtr mtd mpadded mphantom menclose mmultiscripts mprescripts";
    const ATTRIBUTES: &str = "xmlns display displaystyle scriptlevel mathvariant stretchy symmetric form lspace rspace minsize maxsize accent accentunder largeop movablelimits linethickness width height depth voffset notation style";
    let is_listed = |list: &str, token: &str| list.split(' ').any(|listed| listed == token);
    let is_allowed_tag = |tag: &str| {
        let (name, attributes) = tag
            .trim_matches('/')
            .split_once(' ')
            .unwrap_or((tag.trim_matches('/'), ""));
        let names = attributes
            .split('"')
            .step_by(2)
            .map(str::trim)
            .filter(|name| !name.is_empty());
        let has_safe_values = attributes.matches('"').count() % 2 == 0
            && !attributes.contains("position")
            && !attributes.contains(['\\', '&', '{']);
        is_listed(ELEMENTS, name)
            && has_safe_values
            && names.into_iter().all(|name| {
                name.strip_suffix('=')
                    .is_some_and(|name| is_listed(ATTRIBUTES, name))
            })
    };
    mathml.matches("</math>").count() == 1
        && mathml.split('<').skip(1).all(|rest| {
            rest.split_once('>')
                .is_some_and(|(tag, _)| is_allowed_tag(tag))
        })
}

fn convert_to_mathml(latex: &str, display: MathDisplay) -> Result<String, String> {
    if latex.len() > MAX_FORMULA_LENGTH {
        return Err(format!(
            "A formula may have at most {MAX_FORMULA_LENGTH} characters."
        ));
    }
    // Each placeholder passes through the converter as a sentinel number.
    let sentinel = |index: usize| format!("7777{index:03}");
    let mut parts = latex.split("\\val{");
    let (mut source, mut names) = (parts.next().unwrap_or_default().to_string(), Vec::new());
    for part in parts {
        let placeholder = part
            .split_once('}')
            .filter(|(name, _)| name.chars().all(is_placeholder_character));
        let (name, rest) = placeholder.ok_or("\\val needs a live number’s name in braces.")?;
        source += &format!("{{{}}}{rest}", sentinel(names.len()));
        names.push(name);
    }
    let converter = LatexToMathML::new(MathCoreConfig::default(), Vec::new())
        .map_err(|_| "Formulas are not available.")?;
    let converted = converter
        .convert_with_local_state(&source, display)
        .map_err(|error| format!("In the formula: {error}"))?;
    if !is_only_mathml(&converted.mathml) {
        return Err("This formula has something in it that cannot be shown.".into());
    }
    names
        .iter()
        .enumerate()
        .try_fold(converted.mathml, |mathml, (index, name)| {
            let error = "\\val cannot be used inside a command that changes the font of digits.";
            mathml
                .contains(&sentinel(index))
                .then(|| mathml.replace(&sentinel(index), &format!("{{{name}}}")))
                .ok_or_else(|| error.into())
        })
}

/// Returns the HTML, and each formula error with its byte offset in `markdown`. An invalid formula
/// is rendered as text.
pub fn to_html(markdown: &str) -> (String, Vec<(usize, String)>) {
    let options = Options::ENABLE_MATH
        | Options::ENABLE_SMART_PUNCTUATION
        | Options::ENABLE_DEFINITION_LIST
        | Options::ENABLE_TABLES;
    // `literal_depth` is the nesting depth within a link or image that is rendered as text.
    let (mut error_messages, mut literal_depth) = (Vec::new(), 0);
    let events = Parser::new_ext(markdown, options)
        .into_offset_iter()
        .filter_map(|(event, range)| {
            if literal_depth > 0 {
                literal_depth += i32::from(matches!(event, Event::Start(_)))
                    - i32::from(matches!(event, Event::End(_)));
                return None;
            }
            let source_text = || Event::Text(markdown[range.clone()].into());
            let mut convert_formula = |latex: &str, display| match convert_to_mathml(latex, display)
            {
                Ok(math) => Event::InlineHtml(math.into()),
                Err(error_message) => {
                    error_messages.push((range.start, error_message));
                    source_text()
                }
            };
            Some(match event {
                Event::InlineMath(latex) => convert_formula(&latex, MathDisplay::Inline),
                Event::DisplayMath(latex) => convert_formula(&latex, MathDisplay::Block),
                Event::SoftBreak => Event::Text(" ".into()),
                // An equation such as "w = 0.8" must not break across lines.
                Event::Text(text) => Event::Text(text.replace(" = ", "\u{a0}=\u{a0}").into()),
                Event::Html(text) | Event::InlineHtml(text) => {
                    Event::Text(text.replace('\n', " ").into())
                }
                Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
                Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
                Event::Start(Tag::CodeBlock(_)) => {
                    Event::Start(Tag::CodeBlock(CodeBlockKind::Indented))
                }
                Event::Start(Tag::Link {
                    dest_url,
                    link_type,
                    id,
                    ..
                }) if link_type != LinkType::Email
                    && ["https://", "#/"]
                        .iter()
                        .any(|start| dest_url.starts_with(start)) =>
                {
                    Event::Start(Tag::Link {
                        link_type,
                        dest_url,
                        title: "".into(),
                        id,
                    })
                }
                Event::Start(Tag::Link { .. } | Tag::Image { .. }) => {
                    literal_depth = 1;
                    source_text()
                }
                other => other,
            })
        });
    let mut output = String::new();
    html::push_html(&mut output, events.collect::<Vec<_>>().into_iter());
    (output, error_messages)
}
