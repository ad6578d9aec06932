//! Small pictures of figures. A worker draws them in turn, so they never delay the page's own figure.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};

use leptos::prelude::*;

use super::browser;
use super::worker::Worker;
use crate::jobs::{Job, Reply};
use crate::state::AppState;

#[derive(Default)]
struct ThumbnailQueue {
    /// The SVG of each link, which is empty until it has been drawn.
    pictures: HashMap<String, ArcRwSignal<String>>,
    pending: VecDeque<ArcRwSignal<String>>,
    worker: Option<Worker>,
}

thread_local! {
    static QUEUE: RefCell<ThumbnailQueue> = RefCell::default();
}

fn handle_reply(reply: Reply) {
    if matches!(reply, Reply::Progress(_)) {
        return;
    }
    let picture = QUEUE.with_borrow_mut(|queue| {
        let picture = queue.pending.pop_front();
        queue.worker.take_if(|_| queue.pending.is_empty());
        picture
    });
    if let (Some(picture), Reply::Document(svg)) = (picture, reply) {
        picture.set(svg);
    }
}

fn request_picture(link: String) -> ArcRwSignal<String> {
    let is_dark =
        browser::match_media(browser::DARK_SCHEME_QUERY).is_some_and(|media| media.matches());
    QUEUE.with_borrow_mut(
        |ThumbnailQueue {
             pictures,
             pending,
             worker,
         }| {
            let start_drawing = || {
                let job = Job::DrawThumbnail {
                    link: link.clone(),
                    is_dark,
                };
                worker
                    .get_or_insert_with(|| Worker::new(handle_reply))
                    .post(&job.encode(&AppState::default()));
                pending.push_back_mut(ArcRwSignal::default()).clone()
            };
            pictures
                .entry(format!("{is_dark}{link}"))
                .or_insert_with(start_drawing)
                .clone()
        },
    )
}

#[component]
pub fn Thumbnail(link: String) -> AnyView {
    let picture = request_picture(link);
    view! { <div class="thumbnail" aria-hidden="true" inner_html=move || picture.get()></div> }
        .into_any()
}
