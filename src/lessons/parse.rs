//! Parses a lesson's Markdown, as specified in `docs/teaching.md`. Each error is recorded with its
//! line number, and parsing continues.

use std::collections::HashSet;
use std::rc::Rc;

use super::section::Section;
use super::structure::{find_code_blocks, is_in_code, measure_front_matter};
use super::{Lesson, Step};
use crate::scenario::InputError;

const MAX_BYTES: usize = 200_000;
const MAX_STEPS: usize = 300;
pub(super) const FENCE: &str = "```";
pub(super) const ANSWER_SEPARATOR: &str = "---";

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("Line {line}: {message}")]
pub struct LessonParseError {
    pub line: usize,
    pub message: String,
}

/// Distinguishes a lesson from a table, whose comment lines may also begin with `#`.
pub fn is_lesson(text: &str) -> bool {
    let has_line = |prefix: &str| {
        text.trim_start_matches('\u{feff}')
            .split(['\n', '\r'])
            .any(|line| line.trim_start().starts_with(prefix))
    };
    has_line("#") && has_line("show:")
}

/// Returns the level (1 to 3) and the text of a section heading.
pub(super) fn parse_heading(line: &str) -> Option<(usize, &str)> {
    let label = line.trim_start_matches('#');
    let level = line.len() - label.len();
    ((1..=3).contains(&level) && label.starts_with([' ', '\t'])).then(|| (level, label.trim()))
}

/// Splits `text` before each heading. The sections concatenate to `text`.
pub(super) fn split_sections(text: &str) -> Vec<&str> {
    let (front_matter_length, code_blocks) = (measure_front_matter(text), find_code_blocks(text));
    let (mut starts, mut offset) = (vec![0], 0);
    for (index, line) in text.split_inclusive('\n').enumerate() {
        let follows_content = text
            .get(front_matter_length..offset)
            .is_some_and(|before| !before.trim().is_empty());
        let follows_front_matter =
            |level: usize| level > 1 && (1..=offset).contains(&front_matter_length);
        if parse_heading(line)
            .is_some_and(|(level, _)| follows_content || follows_front_matter(level))
            && !is_in_code(&code_blocks, index)
        {
            starts.push(offset);
        }
        offset += line.len();
    }
    starts.push(text.len());
    starts
        .windows(2)
        .map(|bounds| &text[bounds[0]..bounds[1]])
        .collect()
}

/// Strips the byte order mark and normalises line endings to LF.
pub(super) fn to_plain_text(text: &str) -> String {
    text.trim_start_matches('\u{feff}')
        .replace("\r\n", "\n")
        .replace('\r', "\n")
}

pub(super) fn check_limits(text: &str) -> Result<(), InputError> {
    if text.len() > MAX_BYTES {
        return Err(InputError::Limit("200 kB for a lesson"));
    }
    let starts_a_step = |line: &&str| {
        line.trim() == ANSWER_SEPARATOR || parse_heading(line).is_some_and(|heading| heading.0 == 3)
    };
    if text.split(['\n', '\r']).filter(starts_a_step).count() > MAX_STEPS {
        Err(InputError::Limit("300 steps in a lesson"))
    } else {
        Ok(())
    }
}

/// Converts `title` to a slug for links and file names.
pub fn slugify(title: &str) -> String {
    let lowercase = title.to_lowercase();
    let words: Vec<&str> = lowercase
        .split(|character: char| !character.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .take(8)
        .collect();
    // A purely numeric slug would be parsed as a step number.
    match words.join("-") {
        name if name.bytes().all(|byte| byte.is_ascii_digit()) => ["step", &name].concat(),
        name => name,
    }
}

/// Returns the first heading of a lesson's Markdown.
pub fn find_title(text: &str) -> &str {
    text.lines()
        .find(|line| line.starts_with('#'))
        .unwrap_or_default()
        .trim_start_matches(['#', ' '])
}

pub(super) fn parse_lesson(
    key: &'static str,
    text: &str,
    student: &str,
    previous: Option<&Lesson>,
) -> Lesson {
    let source: Rc<str> = to_plain_text(text).into();
    let mut lesson = Lesson {
        key,
        source: source.clone(),
        title: String::new(),
        summary: String::new(),
        is_assignment: source[..measure_front_matter(&source)].lines().any(|line| {
            matches!(
                line.split_whitespace().collect::<Vec<_>>()[..],
                ["assignment:", "true" | "yes"]
            )
        }),
        student: student.into(),
        steps: Vec::new(),
        errors: Vec::new(),
        sections: Vec::new(),
    };
    let (mut chapter, mut next_line, mut names) = (Rc::<str>::default(), 1, HashSet::new());
    for section_source in split_sections(&source) {
        let front_matter = if next_line == 1 {
            &section_source[..measure_front_matter(section_source)]
        } else {
            ""
        };
        let text = section_source[front_matter.len()..].trim_start();
        if let Some(title) = front_matter
            .lines()
            .find_map(|line| line.strip_prefix("title:"))
            .filter(|_| text.is_empty())
        {
            lesson.title = title.trim().trim_matches(['"', '\'']).into();
        }
        let line = next_line
            + section_source[..section_source.len() - text.len()]
                .matches('\n')
                .count();
        next_line += section_source.matches('\n').count();
        let (heading_line, rest) = text.split_once('\n').unwrap_or((text, ""));
        let mut add_error = |message: &str| {
            lesson.errors.push(LessonParseError {
                line,
                message: message.into(),
            })
        };
        match parse_heading(heading_line) {
            Some((1, title)) if lesson.title.is_empty() => {
                (lesson.title, lesson.summary) = (title.into(), rest.trim().into())
            }
            Some((2, title)) if rest.trim().is_empty() => chapter = title.into(),
            Some((3, _)) => {
                let cached_section = previous
                    .iter()
                    .flat_map(|lesson| &lesson.sections)
                    .map(|(_, section)| section)
                    .find(|section| {
                        section.text.trim_end() == text.trim_end()
                            && (!section.steps[0].is_varied
                                || previous.is_some_and(|previous| *previous.student == *student))
                    });
                let section = cached_section
                    .cloned()
                    .unwrap_or_else(|| Rc::new(Section::parse_section(text, student)));
                // A duplicate name gets a numeric suffix, so that links to the earlier step stay
                // valid.
                let name = &section.steps[0].name;
                let is_unique = |suffix: &String| {
                    section
                        .steps
                        .iter()
                        .all(|step| !names.contains(&[&*step.name, suffix].concat()))
                };
                let suffix = (1..)
                    .map(|count| {
                        if count > 1 {
                            format!("-{count}")
                        } else {
                            String::new()
                        }
                    })
                    .find(is_unique)
                    .unwrap_or_default();
                if !suffix.is_empty()
                    && text
                        .lines()
                        .any(|line| line.trim_start().starts_with("name:"))
                {
                    add_error(&format!("An earlier step is called “{name}” too."));
                }
                for step in &section.steps {
                    lesson.steps.push(Step {
                        name: [&*step.name, &suffix].concat(),
                        line: line + step.line,
                        chapter: chapter.clone(),
                        ..step.clone()
                    });
                    names.insert([&*step.name, &suffix].concat());
                }
                lesson
                    .errors
                    .extend(section.errors.iter().map(|error| LessonParseError {
                        line: line + error.line,
                        ..error.clone()
                    }));
                lesson.sections.push((line, section));
            }
            _ if text.is_empty() => {}
            _ => add_error(
                "This text is in no step. A lesson has one “# Title”, a chapter is just its “## Heading”, and a step begins with “### ”.",
            ),
        }
    }
    let code_blocks = find_code_blocks(&source);
    for (index, line) in source
        .lines()
        .enumerate()
        .filter(|(index, _)| !is_in_code(&code_blocks, *index))
    {
        if line.starts_with("##")
            && line
                .trim_start_matches('#')
                .starts_with(char::is_alphanumeric)
        {
            lesson.errors.push(LessonParseError {
                line: index + 1,
                message: "A heading needs a space after its # signs.".into(),
            });
        }
    }
    if lesson.title.is_empty() {
        lesson.title = "A lesson".into();
        lesson.errors.insert(
            0,
            LessonParseError {
                line: 1,
                message: "A lesson begins with “# ” and its title.".into(),
            },
        );
    }
    if lesson.steps.is_empty() {
        lesson.steps = Section::parse_section("### No steps yet\n```\nshow: shrinkage\n```\nSet up any screen, and add that view as a step.", "").steps;
        lesson.steps[0].line = next_line;
    }
    lesson
}
