//! What the pages share. They load nothing and run nothing, and maud escapes every value.

use chrono::{DateTime, Utc};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use recuse_core::audit::Estimate;

pub fn document(title: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body { h1 { (title) } (body) }
        }
    };
    page.into_string()
}

pub fn table(columns: &[&str], rows: impl ExactSizeIterator<Item = Markup>) -> Markup {
    // On a narrow page the rows become blocks, and the style sheet puts these before the cells.
    let labels: String = (1..).zip(columns).map(|(place, name)| format!("--column-{place}:'{name}';")).collect();
    html! {
    @if rows.len() == 0 { p { "None." } } @else {
        table style=(labels) {
            thead { tr { @for column in columns { th scope="col" { (column) } } } }
            tbody { @for row in rows { tr { (row) } } }
        } } }
}

pub fn tag(word: impl ToString) -> Markup {
    let word = word.to_string();
    html! { span class={ "tag " (word) } { (word.replace('_', " ")) } }
}

pub fn time(at: DateTime<Utc>) -> Markup {
    html! { time datetime=(at.to_rfc3339()) { (at.format("%F %T")) } }
}

pub fn estimate(figure: Estimate) -> Markup {
    html! { (format!("{:.2} ", figure.value)) small { (format!("({:.2}–{:.2})", figure.low, figure.high)) } }
}

pub fn change(before: Option<f64>, after: Option<f64>, digits: usize) -> String {
    before.zip(after).map_or("not measured".into(), |(before, after)| format!("{before:.digits$} → {after:.digits$}"))
}
