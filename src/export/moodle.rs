//! Writes questions in the Moodle XML format.

use std::io;

use base64::Engine;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

type XmlWriter = Writer<Vec<u8>>;

pub struct MoodleChoice {
    pub html: String,
    pub is_right: bool,
    pub feedback_html: String,
}

pub enum MoodleAnswer {
    Choices(Vec<MoodleChoice>),
    Number { value: f64, tolerance: f64 },
}

/// One variant of a question.
pub struct MoodleQuestion {
    /// The names of the category's ancestors and of the category itself.
    pub category: [String; 2],
    pub name: String,
    pub html: String,
    pub figure_svg: String,
    pub solution_html: String,
    pub answer: MoodleAnswer,
}

/// XML cannot hold most control characters, even when they are escaped.
fn write_text(writer: &mut XmlWriter, tag: &str, text: &str) -> io::Result<()> {
    writer
        .create_element(tag)
        .write_text_content(BytesText::new(&crate::text::replace_control_characters(
            text,
        )))
        .map(drop)
}

fn write_element(
    writer: &mut XmlWriter,
    tag: &str,
    attributes: &[(&str, &str)],
    write_content: &dyn Fn(&mut XmlWriter) -> io::Result<()>,
) -> io::Result<()> {
    writer
        .create_element(tag)
        .with_attributes(attributes.iter().copied())
        .write_inner_content(write_content)
        .map(drop)
}

fn write_html(writer: &mut XmlWriter, tag: &str, html: &str) -> io::Result<()> {
    write_element(writer, tag, &[("format", "html")], &|writer| {
        write_text(writer, "text", html)
    })
}

fn write_answer(writer: &mut XmlWriter, answer: &MoodleAnswer) -> io::Result<()> {
    match answer {
        MoodleAnswer::Number { value, tolerance } => {
            write_element(writer, "answer", &[("fraction", "100")], &|writer| {
                write_text(writer, "text", &value.to_string())?;
                write_text(writer, "tolerance", &tolerance.to_string())
            })
        }
        MoodleAnswer::Choices(choices) => {
            write_text(writer, "single", "true")?;
            write_text(writer, "shuffleanswers", "1")?;
            choices.iter().try_for_each(|choice| {
                write_element(
                    writer,
                    "answer",
                    &[
                        ("fraction", if choice.is_right { "100" } else { "0" }),
                        ("format", "html"),
                    ],
                    &|writer| {
                        write_text(writer, "text", &choice.html)?;
                        write_html(writer, "feedback", &choice.feedback_html)
                    },
                )
            })
        }
    }
}

fn write_question(writer: &mut XmlWriter, question: &MoodleQuestion) -> io::Result<()> {
    let kind = if matches!(question.answer, MoodleAnswer::Choices(_)) {
        "multichoice"
    } else {
        "numerical"
    };
    write_element(writer, "question", &[("type", kind)], &|writer| {
        write_element(writer, "name", &[], &|writer| {
            write_text(writer, "text", &question.name)
        })?;
        write_element(writer, "questiontext", &[("format", "html")], &|writer| {
            write_text(
                writer,
                "text",
                &format!(
                    "{}<p><img src=\"@@PLUGINFILE@@/figure.svg\" alt=\"The figure for this question\"></p>",
                    question.html
                ),
            )?;
            let encoded = base64::engine::general_purpose::STANDARD.encode(&question.figure_svg);
            writer
                .create_element("file")
                .with_attributes([
                    ("name", "figure.svg"),
                    ("path", "/"),
                    ("encoding", "base64"),
                ])
                .write_text_content(BytesText::new(&encoded))
                .map(drop)
        })?;
        write_html(writer, "generalfeedback", &question.solution_html)?;
        write_answer(writer, &question.answer)
    })
}

/// Consecutive questions of one category follow a single category entry.
pub fn write_quiz(questions: &[MoodleQuestion]) -> io::Result<String> {
    let mut writer = Writer::new_with_indent(Vec::new(), ' ', 1);
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    write_element(&mut writer, "quiz", &[], &|writer| {
        questions
            .chunk_by(|a, b| a.category == b.category)
            .try_for_each(|variants| {
                // A doubled slash is a literal one.
                let path = variants[0]
                    .category
                    .each_ref()
                    .map(|name| name.replace('/', "//"))
                    .join("/");
                write_element(writer, "question", &[("type", "category")], &|writer| {
                    write_element(writer, "category", &[], &|writer| {
                        write_text(writer, "text", &["$course$/top/", &path].concat())
                    })
                })?;
                variants
                    .iter()
                    .try_for_each(|question| write_question(writer, question))
            })
    })?;
    String::from_utf8(writer.into_inner()).map_err(io::Error::other)
}
