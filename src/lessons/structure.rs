//! Finds a lesson's front matter and fenced code blocks, with pulldown-cmark.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

use super::parse::parse_heading;

/// A fenced code block. Lines are counted from 0.
#[derive(Clone, Debug)]
pub(super) struct CodeBlock {
    pub opening_line: usize,
    /// The lines between the fences.
    pub content: Range<usize>,
    pub is_closed: bool,
}

/// Returns the length in bytes of the YAML front matter that `text` starts with, or 0.
pub(super) fn measure_front_matter(text: &str) -> usize {
    match Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS)
        .into_offset_iter()
        .next()
    {
        Some((Event::Start(Tag::MetadataBlock(_)), range)) => range.end,
        _ => 0,
    }
}

fn is_fence(line: &str) -> bool {
    ["```", "~~~"]
        .iter()
        .any(|fence| line.trim_start().starts_with(fence))
}

/// Whether `lines` start with a step heading, a fence and a setting. Inside a code block, this
/// indicates that the block is unclosed and extends into the next step.
fn starts_step(lines: &[&str]) -> bool {
    let mut non_blank_lines = lines.iter().skip(1).filter(|line| !line.trim().is_empty());
    let is_setting = |line: &&str| {
        line.split_once(':')
            .is_some_and(|(name, _)| super::section::SETTINGS.contains(&name.trim()))
    };
    parse_heading(lines[0]).is_some_and(|(level, _)| level == 3)
        && non_blank_lines.next().is_some_and(|line| is_fence(line))
        && non_blank_lines.next().is_some_and(is_setting)
}

pub(super) fn find_code_blocks(text: &str) -> Vec<CodeBlock> {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let line_offsets: Vec<usize> = lines
        .iter()
        .scan(0, |offset, line| {
            Some(std::mem::replace(offset, *offset + line.len()))
        })
        .collect();
    let (mut blocks, mut next_start) = (Vec::new(), Some(0));
    // After an unclosed block, parsing restarts at the next step.
    while let Some(start) = next_start.take() {
        for (event, range) in Parser::new(&text[start..]).into_offset_iter() {
            let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) = event else {
                continue;
            };
            let [opening_line, last_line] = [range.start, range.end - 1]
                .map(|offset| line_offsets.partition_point(|&line| line <= start + offset) - 1);
            let is_closed = last_line > opening_line && is_fence(lines[last_line]);
            let next_step = (opening_line + 1..last_line).find(|&line| starts_step(&lines[line..]));
            let end = next_step.unwrap_or(last_line + usize::from(!is_closed));
            blocks.push(CodeBlock {
                opening_line,
                content: opening_line + 1..end,
                is_closed: is_closed && next_step.is_none(),
            });
            if let Some(line) = next_step {
                next_start = Some(line_offsets[line]);
                break;
            }
        }
    }
    blocks
}

pub(super) fn is_in_code(blocks: &[CodeBlock], line: usize) -> bool {
    let index = blocks.partition_point(|block| block.opening_line < line);
    index > 0 && blocks[index - 1].content.contains(&line)
}
