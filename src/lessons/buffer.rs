//! The lesson editor's text buffer: one open section, and the text before and after it.

use super::parse::{self, ANSWER_SEPARATOR, FENCE};

const MAX_UNDO_STEPS: usize = 100;

#[derive(Clone, Default, PartialEq)]
struct BufferSnapshot {
    before: String,
    open: String,
    after: String,
}

#[derive(Default)]
pub struct LessonBuffer {
    current: BufferSnapshot,
    undo_stack: Vec<BufferSnapshot>,
    /// The open section is being typed in. Consecutive keystrokes form one undo step.
    is_typing: bool,
}

/// Returns `text` ending in the blank line that separates sections, or "" if it is blank.
fn ensure_trailing_newline(text: &str) -> String {
    if text.trim().is_empty() {
        String::new()
    } else {
        [text.trim_end(), "\n\n"].concat()
    }
}

impl LessonBuffer {
    pub const BLANK_TEMPLATE: &str = "# My lesson\n\nWhat it is about, in a sentence.\n";

    pub fn new(text: &str) -> Self {
        let mut buffer = Self::default();
        buffer.current.open = parse::to_plain_text(text);
        buffer.open(0);
        buffer
    }

    pub fn text(&self) -> String {
        let BufferSnapshot {
            before,
            open,
            after,
        } = &self.current;
        [before, &ensure_trailing_newline(open), after]
            .map(String::as_str)
            .concat()
    }

    pub fn open_text(&self) -> &str {
        &self.current.open
    }

    /// Returns the one-based line number at which the open section starts.
    pub fn first_line(&self) -> usize {
        1 + self.current.before.matches('\n').count()
    }

    /// Returns the index of the open section.
    pub fn get_open_index(&self) -> usize {
        if self.current.before.is_empty() {
            0
        } else {
            parse::split_sections(&self.current.before).len()
        }
    }

    /// Each section's level, from 1 for the title to 3 for a step, and its heading.
    pub fn list_headings(&self) -> Vec<(usize, String)> {
        let get_heading = |section: &str| {
            section[super::structure::measure_front_matter(section)..]
                .trim_start()
                .lines()
                .next()
                .and_then(parse::parse_heading)
                .map_or((1, "Untitled".into()), |(level, label)| {
                    (level, label.into())
                })
        };
        parse::split_sections(&self.text())
            .into_iter()
            .map(get_heading)
            .collect()
    }

    fn rearrange(&mut self, change: impl FnOnce(&mut Vec<String>, usize) -> usize) {
        let mut sections: Vec<String> = parse::split_sections(&self.text())
            .into_iter()
            .map(ensure_trailing_newline)
            .collect();
        let index = self.get_open_index().min(sections.len() - 1);
        let index = change(&mut sections, index).min(sections.len().saturating_sub(1));
        let open = sections
            .get(index)
            .map_or("", |open| open.trim_end())
            .into();
        self.current = BufferSnapshot {
            before: sections[..index].concat(),
            open,
            after: sections.get(index + 1..).unwrap_or_default().concat(),
        };
        self.is_typing = false;
    }

    pub fn open(&mut self, index: usize) {
        self.rearrange(|_, _| index);
    }

    /// Opens the section that contains the one-based `line` of the full text.
    pub fn open_line(&mut self, line: usize) {
        let text = self.text();
        let prefix: String = text.split_inclusive('\n').take(line).collect();
        self.open(parse::split_sections(&prefix).len() - 1);
    }

    fn push_undo_step(&mut self) {
        self.undo_stack
            .drain(..(self.undo_stack.len() + 1).saturating_sub(MAX_UNDO_STEPS));
        self.undo_stack.push(self.current.clone());
        self.is_typing = false;
    }

    pub fn can_undo(&self) -> bool {
        !self.undo_stack.is_empty()
    }

    pub fn undo(&mut self) {
        (self.current, self.is_typing) = (
            self.undo_stack
                .pop()
                .unwrap_or_else(|| self.current.clone()),
            false,
        );
    }

    pub fn replace_open_text(&mut self, text: &str) {
        if !self.is_typing {
            self.push_undo_step();
        }
        (self.current.open, self.is_typing) = (text.into(), true);
    }

    /// Swaps the open section with its neighbour. The title stays first.
    pub fn move_section(&mut self, is_down: bool) {
        self.push_undo_step();
        self.rearrange(|sections, index| {
            let target_index = if is_down {
                index + 1
            } else {
                index.saturating_sub(1)
            };
            if index.min(target_index) == 0 || target_index >= sections.len() {
                return index;
            }
            sections.swap(index, target_index);
            target_index
        });
    }

    pub fn delete_section(&mut self) {
        self.push_undo_step();
        self.rearrange(|sections, index| {
            sections.drain(index.max(1)..index + 1);
            index
        });
    }

    /// Inserts a step with a unique name after the open section.
    pub fn add_step(&mut self, title: &str, settings: &[(&str, String)]) {
        let text = self.text();
        let name = (1..)
            .map(|count| format!("name: step-{count}\n"))
            .find(|name| !text.contains(name))
            .unwrap_or_default();
        let lines: String = settings
            .iter()
            .map(|(name, value)| format!("{name}: {value}\n"))
            .collect();
        let section =
            format!("### {title}\n{FENCE}\n{name}{lines}{FENCE}\nWrite the step here.\n\n");
        self.push_undo_step();
        self.rearrange(|sections, index| {
            sections.insert(index + 1, section);
            index + 1
        });
    }

    /// Replaces or adds `settings` in the open step's settings block. Returns `false` if there is
    /// no closed block.
    pub fn set_setting(&mut self, settings: &[(&str, String)]) -> bool {
        let mut lines: Vec<String> = self.current.open.lines().map(String::from).collect();
        let Some(block) = super::structure::find_code_blocks(&self.current.open)
            .into_iter()
            .next()
            .filter(|block| block.is_closed)
        else {
            return false;
        };
        let (opening_line, mut closing_line) = (block.opening_line, block.content.end);
        let mut written_lines = Vec::new();
        for (name, value) in settings {
            let is_match = |line: &usize| {
                !written_lines.contains(line)
                    && lines[*line].split(':').next().map(str::trim) == Some(name)
            };
            let line = (opening_line + 1..closing_line)
                .find(is_match)
                .unwrap_or_else(|| {
                    lines.insert(closing_line, String::new());
                    closing_line += 1;
                    closing_line - 1
                });
            lines[line] = format!("{name}: {value}");
            written_lines.push(line);
        }
        self.push_undo_step();
        self.current.open = lines.join("\n");
        true
    }

    /// As [`Self::set_setting`], and appends a placeholder answer if the step has none.
    pub fn add_question(&mut self, settings: &[(&str, String)]) -> bool {
        let is_set = self.set_setting(settings);
        if is_set
            && self
                .current
                .open
                .lines()
                .all(|line| line.trim() != ANSWER_SEPARATOR)
        {
            self.current.open += &format!("\n\n{ANSWER_SEPARATOR}\nExplain the answer here.");
        }
        is_set
    }
}
