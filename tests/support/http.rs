//! Plain HTTP, so that tests do not judge rjob through its own client.

use std::io::{self, BufRead as _, BufReader, Read as _, Write as _};
use std::net::TcpStream;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// A server's answer.
#[derive(Clone, Debug)]
pub struct Reply {
    pub status: u16,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Reply {
    /// An answer with a JSON body, or else a plain one.
    pub fn new(status: u16, body: impl ToString) -> Self {
        let body = body.to_string();
        let kind = if body.starts_with('{') { "application/json" } else { "text/plain" };
        Self { status, headers: vec![("content-type".into(), kind.into())], body: body.into() }
    }

    /// An error as Hadoop's daemons send it.
    pub fn exception(status: u16, exception: &str, message: &str) -> Self {
        let details = serde_json::json!({ "exception": exception, "message": message });
        Self::new(status, serde_json::json!({ "RemoteException": details }))
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    /// Asserts a status of 2xx.
    #[track_caller]
    pub fn success(self) -> Self {
        assert!((200..300).contains(&self.status), "HTTP {}: {}", self.status, self.text());
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.body)
            .unwrap_or_else(|error| panic!("{error} in HTTP {}: {}", self.status, self.text()))
    }
}

/// Percent-encodes all of a path but its slashes.
pub fn encode(path: &str) -> String {
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'_').remove(b'-').remove(b'.');
    utf8_percent_encode(path, RESERVED).to_string()
}

/// Sends one request to an `http://` URL. Follows no redirect.
#[track_caller]
pub fn request(method: &str, url: &str, body: &[u8]) -> Reply {
    let rest = url.strip_prefix("http://").expect("an http:// URL");
    let (address, target) = rest.split_at(rest.find('/').expect("a path"));
    let headers = [("content-type".to_owned(), "application/json".to_owned())];
    exchange(address, method, target, &headers, body)
        .unwrap_or_else(|error| panic!("{method} {url}: {error}"))
}

/// Speaks HTTP/1.0, which has no chunks and one request per connection.
pub(super) fn exchange(
    address: &str,
    method: &str,
    target: &str,
    headers: &[(String, String)],
    body: &[u8],
) -> io::Result<Reply> {
    let mut stream = TcpStream::connect(address)?;
    stream.set_read_timeout(Some(super::PATIENCE))?;
    let mut head = format!("{method} {target} HTTP/1.0\r\nhost: {address}\r\n");
    head.extend(headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
    head += &format!("content-length: {}\r\n\r\n", body.len());
    // A server that refuses an upload answers and hangs up before it has read it all.
    stream.write_all(&[head.as_bytes(), body].concat()).ok();

    read_reply(&mut BufReader::new(stream))
}

fn read_reply(stream: &mut BufReader<TcpStream>) -> io::Result<Reply> {
    let mut lines = stream
        .split(b'\n')
        .map(|line| line.map(|bytes| String::from_utf8_lossy(&bytes).trim_end().to_owned()));
    let first = lines.next().transpose()?.unwrap_or_default();
    let status = first.split(' ').nth(1).and_then(|code| code.parse().ok());
    let status = status.ok_or_else(|| io::Error::other(format!("no status in {first:?}")))?;
    let mut reply = Reply { status, headers: Vec::new(), body: Vec::new() };
    for line in lines {
        let line = line?;
        let Some((name, value)) = line.split_once(':') else { break };
        reply.headers.push((name.to_lowercase(), value.trim().to_owned()));
    }
    // A DataNode says "continue" unasked.
    if status == 100 {
        return read_reply(stream);
    }
    let length = reply.header("content-length").and_then(|length| length.parse().ok());
    stream.take(length.unwrap_or(u64::MAX)).read_to_end(&mut reply.body)?;
    Ok(reply)
}
