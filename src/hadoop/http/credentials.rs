//! What proves to a service who is asking.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use hadoop_native::HadoopError;
use hadoop_native::security::gssapi::SpnegoSession;
use hadoop_native::security::{ClientAuth, KerberosCredentials};
use reqwest::header::{AUTHORIZATION, COOKIE, HeaderMap, HeaderName, HeaderValue, SET_COOKIE};
use secrecy::{ExposeSecret as _, SecretString};
use url::{Origin, Url};

use super::{HttpError, Kind};

/// The advice for a service that asks for SPNEGO and got none.
pub(super) const USE_KERBEROS: &str = "set the target's `auth` to \"kerberos\", and run `kinit`";

/// The credentials of one target.
pub enum Credentials {
    /// A name that the cluster believes.
    Simple { user: String },
    /// A name and a password, for a gateway.
    Basic { user: String, password: SecretString },
    /// A ticket, a keytab or delegation tokens.
    Kerberos(Kerberos),
}

/// A Kerberos login, and the cookies that it has earned.
#[derive(Default)]
pub struct Kerberos {
    /// The keytab's login; without one, the ticket cache is used.
    pub keytab: Option<Arc<ClientAuth>>,
    /// A token that stands in for a ticket at the NameNode.
    pub hdfs_token: Option<SecretString>,
    /// A token that stands in for a ticket at the ResourceManager.
    pub yarn_token: Option<SecretString>,
    /// By host and port, since each daemon signs with a secret of its own.
    cookies: Mutex<HashMap<Origin, HeaderValue>>,
}

impl Credentials {
    /// The query parameter that a request to a service of this kind carries.
    pub(super) fn parameter(&self, kind: Kind) -> Option<(&'static str, &str)> {
        match self {
            Self::Simple { user } | Self::Basic { user, .. } => Some(("user.name", user)),
            Self::Kerberos(kerberos) => {
                let token = kerberos.hdfs_token.as_ref().filter(|_| kind == Kind::Hdfs)?;
                Some(("delegation", token.expose_secret()))
            }
        }
    }

    /// The header that a request to `url` carries.
    pub(super) async fn header(
        &self,
        kind: Kind,
        url: &Url,
    ) -> Result<Option<(HeaderName, HeaderValue)>, HttpError> {
        let (name, value) = match self {
            Self::Simple { .. } => return Ok(None),
            Self::Basic { user, password } => {
                let pair = format!("{user}:{}", password.expose_secret());
                (AUTHORIZATION, format!("Basic {}", STANDARD.encode(pair)))
            }
            Self::Kerberos(Kerberos { hdfs_token: Some(_), .. }) if kind == Kind::Hdfs => {
                return Ok(None);
            }
            Self::Kerberos(Kerberos { yarn_token: Some(token), .. }) if kind == Kind::Yarn => {
                let name = HeaderName::from_static("x-hadoop-delegation-token");
                (name, token.expose_secret().to_owned())
            }
            Self::Kerberos(kerberos) => {
                if let Some(cookie) = kerberos.cookies().get(&url.origin()) {
                    return Ok(Some((COOKIE, cookie.clone())));
                }
                (AUTHORIZATION, format!("Negotiate {}", kerberos.negotiate(url).await?))
            }
        };
        let mut value = HeaderValue::try_from(value).expect("base64 is ASCII");
        value.set_sensitive(true);
        Ok(Some((name, value)))
    }

    /// Keeps the cookie that a reply from `url` sets.
    pub(super) fn remember(&self, url: &Url, headers: &HeaderMap) {
        let Self::Kerberos(kerberos) = self else { return };
        let cookies = headers.get_all(SET_COOKIE).iter().filter_map(|value| value.to_str().ok());
        let pairs = cookies.filter_map(|cookie| cookie.split(';').next());
        let mut signed = pairs.filter(|it| it.starts_with("hadoop.auth=") && it.contains("&s="));
        if let Some(Ok(mut cookie)) = signed.next_back().map(HeaderValue::from_str) {
            cookie.set_sensitive(true);
            kerberos.cookies().insert(url.origin(), cookie);
        }
    }

    /// Drops the cookie of `url`, which has expired or outlived its daemon.
    pub(super) fn forget(&self, url: &Url) {
        if let Self::Kerberos(kerberos) = self {
            kerberos.cookies().remove(&url.origin());
        }
    }

    /// What to do about a 401 that came with this `WWW-Authenticate`.
    pub(super) fn advice(&self, challenge: &str) -> &'static str {
        let asks_for = |scheme: &str| challenge.to_ascii_lowercase().starts_with(scheme);
        match self {
            Self::Basic { .. } if !asks_for("negotiate") => {
                "check the target's `user` and `password`"
            }
            _ if asks_for("basic") => {
                "set the target's `auth` to \"basic\", with a `user` and a `password`"
            }
            Self::Kerberos(Kerberos { hdfs_token: Some(_), .. }) => {
                "renew the tokens in HADOOP_TOKEN_FILE_LOCATION, or unset it and run `kinit`"
            }
            Self::Kerberos(_) => "run `kinit`, or set the target's `keytab`",
            _ if asks_for("negotiate") => USE_KERBEROS,
            _ => "set the target's `auth` to what the service expects",
        }
    }
}

impl Kerberos {
    /// Logs in from `keytab` when a ticket is needed, as `principal` or else its first one. The
    /// user's ticket cache is left alone.
    pub fn use_keytab(&mut self, keytab: &Path, principal: Option<&str>) {
        self.keytab = Some(ClientAuth::new(KerberosCredentials {
            principal: principal.map(str::to_owned),
            keytab: Some(format!("FILE:{}", keytab.display())),
            cache: Some(format!("MEMORY:rjob-{:x}", fastrand::u64(..))),
        }));
    }

    /// Explains why the Kerberos library gave no ticket for `service`.
    pub fn failure(&self, service: &str, error: &HadoopError) -> HttpError {
        let cause = match error {
            HadoopError::GSSAPIError(_, _, text) => text.trim().to_owned(),
            other => other.to_string(),
        };
        let help = if cause.contains("libgssapi") {
            "install MIT Kerberos: libgssapi-krb5-2 on Debian, krb5-libs on Red Hat"
        } else if cause.contains("not found in Kerberos database") && cause.contains("Server") {
            "call the server by the host name that its Kerberos principal holds"
        } else if self.keytab.is_some() {
            "check the target's `keytab` and `user`: `kinit -kt KEYTAB USER` must work"
        } else {
            "run `kinit`, or set the target's `keytab`"
        };
        // This is how the library says that the cache is empty.
        let cause = if cause.contains("cannot find mechanisms") { "there is none" } else { &cause };
        let message = format!("no valid Kerberos ticket for {service}: {cause}");
        HttpError { status: Some(401), ..HttpError::new(message).with_help(help) }
    }

    /// A SPNEGO token, good for one request.
    async fn negotiate(&self, url: &Url) -> Result<String, HttpError> {
        let host = url.host_str().unwrap_or_default().to_owned();
        let service = format!("HTTP/{host}");
        let keytab = self.keytab.clone();
        let step = move || SpnegoSession::with_auth("HTTP", &host, keytab)?.step(None);
        let token = tokio::task::spawn_blocking(step).await;
        let token = token.map_err(|error| HttpError::new(error.to_string()))?;
        Ok(STANDARD.encode(token.map_err(|error| self.failure(&service, &error))?))
    }

    fn cookies(&self) -> std::sync::MutexGuard<'_, HashMap<Origin, HeaderValue>> {
        self.cookies.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
