//! libpq's two ways to write an address: as a URL, and as `keyword=value` pairs.

use std::collections::BTreeMap;

use itertools::Itertools;
use percent_encoding::percent_decode_str;
use recuse_core::error::{Code, Error, Result};

/// By libpq's keywords.
pub type Parameters = BTreeMap<String, String>;

pub fn refusal(name: &str, why: &str) -> Error {
    Code::InvalidParameter.because(format!("the connection parameter `{name}` cannot be honoured: {why}"))
}

pub fn not_understood(why: &str) -> Error {
    Code::InvalidParameter.because(format!(
        "the database's address is not understood: {why}. Use postgres://USER:PASSWORD@HOST/NAME, or \
         'host=HOST user=USER dbname=NAME', or the path of a SQLite file, with ./ before a name that has any of : = @ $"
    ))
}

/// `None` if the address is in neither form.
pub fn parse(address: &str) -> Result<Option<Parameters>> {
    // A secret that was read from a file often ends in a newline.
    let address = address.trim();
    let url = address.strip_prefix("postgres://").or_else(|| address.strip_prefix("postgresql://"));
    match (url, address.split_once('=')) {
        (Some(url), _) => of_url(url).map(Some),
        (None, Some((keyword, _))) if is_keyword(keyword.trim_end()) => of_pairs(address).map(Some),
        _ => Ok(None),
    }
}

/// Only such a word is quoted in an error, since any other may be a piece of a password.
fn is_keyword(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'_' | b'-'))
}

/// `[user[:password]@][host[:port][,...]][/dbname][?keyword=value[&...]]`
fn of_url(url: &str) -> Result<Parameters> {
    let before_path = url.split('/').next().unwrap_or_default();
    let (login, rest) = before_path.rfind('@').map_or(("", url), |end| (&url[..end], &url[end + 1..]));
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (servers, database) = rest.split_once('/').unwrap_or((rest, ""));
    // The rest of a password that has a bare slash would be sent to some host, and shown in its error.
    if login.is_empty() && database.contains('@') {
        return Err(not_understood("write a password's / as %2F, and the @ in a database's name as %40"));
    }
    let (hosts, ports): (Vec<_>, Vec<_>) = servers.split(',').map(host_and_port).unzip();
    let [hosts, ports] = [hosts, ports].map(|list| list.join(","));

    let named = [("user", user), ("password", password), ("host", &hosts), ("port", &ports), ("dbname", database)];
    let mut pairs = named.into_iter().filter(|(_, value)| !value.is_empty()).collect_vec();
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let pair = pair.split_once('=').filter(|(keyword, _)| is_keyword(keyword));
        pairs.push(pair.ok_or_else(|| not_understood("its query is not keyword=value pairs, joined by &"))?);
    }
    let decoded = |(keyword, value): (&str, &str)| match percent_decode_str(value).decode_utf8() {
        Ok(value) => Ok((keyword.to_owned(), value.into_owned())),
        Err(_) => Err(not_understood(&format!("its `{keyword}` is not UTF-8; write a % as %25"))),
    };
    pairs.into_iter().map(decoded).collect()
}

/// An IPv6 address stands in brackets.
fn host_and_port(server: &str) -> (&str, &str) {
    match server.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((host, port)) => (host, port.trim_start_matches(':')),
        None => server.split_once(':').unwrap_or((server, "")),
    }
}

/// A value ends at a space, unless it is in single quotes. A backslash takes the next character as it is.
fn of_pairs(mut rest: &str) -> Result<Parameters> {
    let mut parameters = Parameters::new();
    while !rest.is_empty() {
        let pair = rest.split_once('=').map(|(keyword, after)| (keyword.trim_end(), after.trim_start()));
        let (keyword, after) = pair
            .filter(|(keyword, _)| is_keyword(keyword))
            .ok_or_else(|| not_understood("a word has no keyword; put single quotes around a value with a space"))?;

        let is_quoted = after.starts_with('\'');
        let mut letters = after[usize::from(is_quoted)..].chars();
        let mut value = String::new();
        loop {
            match letters.next() {
                Some('\\') => value.extend(letters.next()),
                Some('\'') if is_quoted => break,
                Some(letter) if is_quoted || !letter.is_whitespace() => value.push(letter),
                None if is_quoted => return Err(not_understood("a quote is not closed")),
                _ => break,
            }
        }
        // As in .NET's `host=db;password=x`. The whole of it would be looked up as a name.
        if keyword != "password" && value.contains(';') && value.contains('=') {
            return Err(not_understood("its pairs must have spaces between them, and not semicolons"));
        }
        parameters.insert(keyword.to_owned(), value);
        rest = letters.as_str().trim_start();
    }
    Ok(parameters)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_give_the_same_parameters() {
        let url = parse("postgresql://a%20b:it's+%2F@[::1]:1,db/shop?application_name=x%26y").unwrap().unwrap();
        let pairs = r"user='a b' password = it\'s+/ host=::1,db port=1, dbname=shop application_name=x&y";
        assert_eq!((url.len(), &url["password"][..]), (6, "it's+/"));
        assert_eq!(parse(pairs).unwrap(), Some(url));
    }
}
