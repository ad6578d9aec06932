//! The cards that open a lesson or a screen.

use std::rc::Rc;

use leptos::prelude::*;

use super::answers;
use super::components::*;
use super::thumbnail::Thumbnail;
use crate::lessons::Lesson;

#[component]
pub fn Card(
    href: String,
    thumbnail_link: String,
    title: String,
    text: String,
    #[prop(optional)] detail: String,
) -> AnyView {
    view! {
        <a class="card" href=href>
            <Thumbnail link=thumbnail_link />
            <Paragraph class="card-title" text=title />
            <Paragraph class="card-text" text />
            <Paragraph class="note" text=detail />
        </a>
    }
    .into_any()
}

/// A lesson's card opens the step that the student last visited. Lessons with planned minutes are numbered lectures.
#[component]
pub fn LessonCards(lessons: Vec<Rc<Lesson>>) -> AnyView {
    let mut lecture_count = 0;
    let render_card = |lesson: Rc<Lesson>| {
        let lesson = answers::select_student_variant(lesson);
        let (minutes, resumed_index) = (
            lesson.sum_minutes(lesson.steps.len()),
            answers::load_record(&lesson).find_step_index(&lesson),
        );
        let is_lecture = minutes > 0.0 && lesson.key != crate::lessons::CUSTOM_LESSON_KEY;
        lecture_count += usize::from(is_lecture);
        let title = if is_lecture {
            format!("{lecture_count}. {}", lesson.title)
        } else {
            lesson.title.clone()
        };
        let length = if minutes > 0.0 {
            format!("{minutes:.0} minutes")
        } else {
            format!("{} questions", lesson.list_graded_steps().count())
        };
        let detail = resumed_index.map_or(length.clone(), |index| {
            // An assignment's solution steps are withheld, so its student sees other step numbers.
            if lesson.is_assignment {
                return format!("{length}. You have started it.");
            }
            format!(
                "{length}. You are at step {} of {}.",
                index + 1,
                lesson.steps.len()
            )
        });
        let create_link = |index: usize| lesson.link(index) + &lesson.get_link_suffix();
        view! { <Card href=create_link(resumed_index.unwrap_or(0)) thumbnail_link=create_link(0) title text=lesson.summary.clone() detail /> }
    };
    let cards = collect_views(lessons.into_iter().map(render_card));
    view! { <Block class="cards">{cards}</Block> }.into_any()
}
