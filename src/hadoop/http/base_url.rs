//! The URL below which a service's paths lie.

use url::Url;

/// Reads a service's address, as people copy it from a browser or a script. The error completes a
/// sentence about the address, and never quotes a password.
pub fn base_url(written: &str, default_scheme: &str) -> Result<Url, String> {
    let written = written.trim();
    let (scheme, rest) = written.split_once("://").unwrap_or((default_scheme, written));
    if rest.contains('@') {
        return Err("holds a user name, which belongs in `user` and `password`".to_owned());
    }
    let scheme = match scheme.to_ascii_lowercase().as_str() {
        "http" | "webhdfs" => "http",
        "https" | "swebhdfs" => "https",
        _ => return Err(format!("is `{written}`, but must be the http:// or https:// address")),
    };
    let mut url = Url::parse(&format!("{scheme}://{rest}"))
        .map_err(|error| format!("is `{written}`, which is not a URL: {error}"))?;
    let path = url.path().trim_end_matches('/');
    let pages = ["/webhdfs/v1", "/ws/v1/cluster", "/ws/v1/history", "/ws/v1", "/ws"];
    let prefix = match path {
        "/cluster" | "/cluster/apps" | "/jobhistory" | "/dfshealth.html" => "",
        _ => pages.iter().find_map(|page| path.strip_suffix(page)).unwrap_or(path),
    }
    .to_owned();
    url.set_path(&prefix);
    url.set_query(None);
    url.set_fragment(None);
    Ok(url)
}

/// A base URL as people write it.
pub(super) fn shown(base: &Url) -> &str {
    base.as_str().trim_end_matches('/')
}
