//! What went wrong with one exchange, in words that hold no credential, and whether to try again.

use std::error::Error;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde::Deserialize;

use super::HttpError;

/// Exceptions with which a healthy cluster says "not here" or "not now". The network's own come
/// from a DataNode or HttpFS that has lost its NameNode.
const PASSING: [&str; 9] = [
    "StandbyException",
    "ObserverRetryOnActiveException",
    "RetriableException",
    "SafeModeException",
    "ConnectException",
    "ConnectTimeoutException",
    "SocketException",
    "SocketTimeoutException",
    "EOFException",
];

/// Whether another try can end otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retry {
    /// No: this is the answer.
    Never,
    /// Perhaps, but waiting long will not help.
    Briefly,
    /// At another address, or once this one is back.
    Outage,
    /// At another address, once that one is active.
    Standby,
}

/// One try that failed.
#[derive(Clone, Debug)]
pub struct Failure {
    /// What to report if it was the last.
    pub error: HttpError,
    /// Whether it should be the last.
    pub retry: Retry,
}

impl From<HttpError> for Failure {
    fn from(error: HttpError) -> Self {
        Self { error, retry: Retry::Never }
    }
}

impl Failure {
    /// No whole reply came from `peer`.
    pub fn transport(peer: &str, error: &reqwest::Error) -> Self {
        // Only the outermost error quotes the URL, which may hold a token.
        let mut root: &dyn Error = error.source().unwrap_or(&std::fmt::Error);
        while let Some(source) = root.source() {
            root = source;
        }
        let cause = scrub(&root.to_string());
        let through = error.proxy_url().map(|url| url.origin().ascii_serialization());
        let through = through.map_or(String::new(), |proxy| format!(" through the proxy {proxy}"));
        let error = HttpError::new(format!("cannot reach {peer}{through}: {cause}"));
        if cause.contains("invalid peer certificate") {
            let help = "set the target's `ca-cert` to a PEM file of the authority that signed this \
                        certificate, and call the server by a name that the certificate holds";
            error.with_help(help).into()
        } else if cause.contains("corrupt message") {
            error.with_help("this port does not speak TLS: try http:// for it").into()
        } else {
            Self::outage(error)
        }
    }

    /// `peer` said nothing for `wait`.
    pub fn silence(peer: &str, wait: Duration) -> Self {
        let seconds = wait.as_secs_f32();
        Self::outage(HttpError::new(format!("cannot reach {peer}: no answer in {seconds} s")))
    }

    /// `peer` is a ResourceManager that points to another.
    pub fn standby(peer: &str) -> Self {
        let error = HttpError::new(format!("{peer} is on standby"));
        Self { error: error.with_help(LIST_BOTH), retry: Retry::Standby }
    }

    /// `peer` answered with a status of 400 or above.
    pub fn refusal(peer: &str, status: u16, body: &str) -> Self {
        let remote = serde_json::from_str::<Wrapper>(body).map(|wrapper| wrapper.remote);
        let (exception, text) = match remote.or_else(|_| serde_json::from_str(body)) {
            Ok(RemoteException { exception, message }) => {
                let text = scrub(message.as_deref().unwrap_or(&exception));
                (Some(true_exception(exception, &text)), text)
            }
            Err(_) => (None, scrub(&page_summary(body))),
        };

        let retry = match exception.as_deref() {
            Some("StandbyException") => Retry::Standby,
            exception if is_passing(status, exception) => Retry::Outage,
            None if status == 500 || text.contains("is a replay") => Retry::Briefly,
            _ => Retry::Never,
        };
        let help = if retry == Retry::Standby {
            Some(LIST_BOTH)
        } else if text.contains("via REST is disabled") {
            Some("ask an administrator to set yarn.webapp.enable-rest-app-submissions to true")
        } else {
            None
        };
        let separator = if text.is_empty() { "" } else { ": " };
        let message = format!("{peer} answered {status}{separator}{text}");
        let help = help.map(str::to_owned);
        Self { error: HttpError { status: Some(status), exception, message, help }, retry }
    }

    fn outage(error: HttpError) -> Self {
        let help = "check the address, that the service is running, and that this machine may \
                    connect to it";
        Self { error: error.with_help(help), retry: Retry::Outage }
    }
}

const LIST_BOTH: &str = "check that one of the pair is active, and that the target names both";

/// Whether a reply tells of the service's state and not of the request.
pub(super) fn is_passing(status: u16, exception: Option<&str>) -> bool {
    match exception {
        Some(exception) => PASSING.contains(&exception),
        None => matches!(status, 408 | 429 | 502..=504),
    }
}

/// The exception that was thrown, where the NameNode has reported it as another.
fn true_exception(reported: String, message: &str) -> String {
    match reported.as_str() {
        // A denial starts with "Permission denied". This one names a file in a folder's place.
        "AccessControlException" if message.starts_with('/') => "ParentNotDirectoryException",
        // So a standby answers a request that holds a token.
        "SecurityException" | "InvalidToken" | "IOException" => {
            let wrapped = ["StandbyException", "RetriableException"];
            wrapped.into_iter().find(|name| message.contains(name)).unwrap_or(&reported)
        }
        _ => &reported,
    }
    .to_owned()
}

#[derive(Deserialize)]
struct Wrapper {
    #[serde(rename = "RemoteException")]
    remote: RemoteException,
}

#[derive(Deserialize)]
struct RemoteException {
    exception: String,
    message: Option<String>,
}

/// The title of an HTML page, the message of Jetty's JSON, or any other text as it is.
fn page_summary(body: &str) -> String {
    if let Ok(json) = serde_json::from_str::<serde_json::Value>(body) {
        return json["message"].as_str().unwrap_or_default().to_owned();
    }
    match body.split_once("<title>").and_then(|(_, rest)| rest.split_once("</title>")) {
        Some((title, _)) => title.to_owned(),
        None if body.trim_start().starts_with('<') => String::new(),
        None => body.to_owned(),
    }
}

/// One bounded line of a server's text, without its stack trace or any token that it echoes.
fn scrub(text: &str) -> String {
    static ECHOED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(delegation=|hadoop\.auth=|Negotiate |Basic )\S{8,}"#).expect("is valid")
    });
    let line = text.trim().lines().next().unwrap_or_default();
    let line: String = line.chars().filter(|c| !c.is_control()).take(600).collect();
    // Most failures are "not found", which should not pay for compiling the pattern.
    if ["delegation=", "hadoop.auth=", "Negotiate ", "Basic "].iter().any(|it| line.contains(it)) {
        return ECHOED.replace_all(&line, "$1***").into_owned();
    }
    line
}
