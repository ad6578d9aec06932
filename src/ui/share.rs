//! The Share dialog: links to the current state, with a QR code.

use leptos::prelude::*;

use super::browser::{self, storage::StorageArea};
use super::components::*;
use super::downloads::Downloads;
use super::store;
use crate::export::qr;
use crate::panel::page::Mode;
use crate::state::AppState;
use crate::text::escape_html;

const PUBLIC_URL_KEY: &str = "borrowing-lab-public-address";

thread_local! {
    /// The user-supplied URL of a public copy of the page.
    static PUBLIC_URL: ArcRwSignal<String> = ArcRwSignal::new(StorageArea::Device.get(PUBLIC_URL_KEY).unwrap_or_default());
}

/// Returns the part of a link before `#`. Without a hosted or public URL it is the file's name,
/// never its path on disk.
pub fn get_base_url() -> String {
    let get_public_url =
        || Some(PUBLIC_URL.with(|signal| signal.get())).filter(|url| !url.is_empty());
    browser::get_hosted_url()
        .or_else(get_public_url)
        .unwrap_or_else(browser::get_file_name)
}

fn is_public(text: &str) -> bool {
    web_sys::Url::new(text).is_ok_and(|url| ["http:", "https:"].contains(&url.protocol().as_str()))
}

fn set_public_url(text: &str) -> bool {
    let url = text.trim().split('#').next().unwrap_or_default();
    let is_file_name =
        url.ends_with(".html") && !url.starts_with('/') && !url.contains([':', '\\']);
    let is_valid = url.is_empty() || is_file_name || is_public(url);
    if is_valid {
        StorageArea::Device.set(PUBLIC_URL_KEY, url);
        PUBLIC_URL.with(|signal| signal.set(url.into()));
    }
    let error = crate::scenario::InputError::Other(format!(
        "The public address “{}” must begin with https:// or http://, or be the name of an .html file.",
        crate::text::truncate_text(url)
    ));
    store::update_without_url(&|state| {
        state
            .messages
            .report_errors((!is_valid).then(|| error.clone()).as_slice())
    });
    is_valid
}

#[component]
fn CopyField(
    id: &'static str,
    label: &'static str,
    text: String,
    status: RwSignal<String>,
) -> AnyView {
    let copy = move || {
        status.set(
            if browser::copy_field(&["#", id].concat()) {
                "Copied."
            } else {
                "It is selected: copy it with your keyboard."
            }
            .into(),
        )
    };
    view! { <Block class="row"><TextField id name=id label value=text /><Button text=["Copy the ", &label.to_ascii_lowercase()].concat() on_click=copy /></Block> }.into_any()
}

#[component]
fn Links(base_url: String, status: RwSignal<String>) -> AnyView {
    let [link, embed_link] = [Mode::Full, Mode::Embed].map(|mode| {
        base_url.clone() + &store::read_untracked(|state| state.create_link_in_mode(mode))
    });
    // A hosted copy of a custom lesson's own HTML file supplies the text that is too long for a QR code.
    let embedded_link = browser::get_embedded_link();
    let is_text_hosted = |text: &str| {
        browser::get_hosted_url().is_none()
            || embedded_link
                .as_ref()
                .is_some_and(|embedded| embedded.ends_with(text))
    };
    let link_without_text = link
        .split_once("&text=")
        .filter(|(_, text)| is_text_hosted(text))
        .map(|(link, _)| link.to_string());
    let whole_code =
        qr::render_svg(&link).filter(|_| link_without_text.is_none() || embedded_link.is_none());
    let hosting_note = (whole_code.is_none() && link_without_text.is_some() && browser::get_hosted_url().is_none()).then(|| {
        view! { <Paragraph class="note" text="The QR code needs this lesson’s own HTML file at the public address. Save it above, and host it there." /> }
    });
    let get_short_link = || {
        link_without_text.or_else(|| {
            Some(base_url.clone() + &store::read_untracked(AppState::get_compact_link)?)
        })
    };
    let qr_code = match whole_code.or_else(|| qr::render_svg(&get_short_link()?)) {
        _ if !is_public(&base_url) => {
            view! { <Paragraph class="warning" text="This page is a file on this computer. For a QR code and whole links, give the address of a public copy." /> }
        }
        Some(html) => view! { <Html class="qr" html /> },
        None => {
            view! { <Paragraph class="warning" text="This state is too long for a QR code. Share the link or the CSV instead." /> }
        }
    };
    let embed_code = format!(
        r#"<iframe src="{}" data-external="1" title="Borrowing Lab" width="960" height="540" style="border:0"></iframe>"#,
        escape_html(&embed_link)
    );
    view! { {qr_code}{collect_views(hosting_note)}<CopyField id="link" label="Link" text=link status /><CopyField id="embed" label="Embed code" text=embed_code status /> }.into_any()
}

#[component]
pub fn ShareDialog() -> AnyView {
    const URL_LABEL: &str = "Public address of this page";
    let (status, base_url) = (
        RwSignal::new(String::new()),
        store::create_memo(Box::new(get_base_url)),
    );
    let url_field = collect_views(browser::get_hosted_url().is_none().then(|| {
        view! {
            <Paragraph class="note" text=URL_LABEL />
            <Block class="row"><TextField id="public" name="public" label=URL_LABEL value=base_url on_submit=set_public_url /></Block>
        }
    }));
    view! {
        <Html class="prose" html="<h2>Share</h2>" />
        <Downloads />
        <Paragraph class="heading" text="Link to this view" />
        {url_field}
        <MemoView value=base_url render=move |base_url| view! { <Links base_url status /> } />
        <Block role="status"><LiveParagraph class="note" text=store::create_memo(Box::new(move || status.get())) /></Block>
    }
    .into_any()
}
