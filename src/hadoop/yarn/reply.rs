//! Reads the JSON of every Hadoop 3. By version and daemon, a root is wrapped or bare, a list of
//! one is an array or the item itself, and an empty list is absent, null, `""` or `{}`.

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize as _, Deserializer};
use serde_json::Value;

use crate::hadoop::http::HttpError;

/// Decodes the object that `reply` is, or holds under `root`.
pub(super) fn one<T: DeserializeOwned>(reply: Value, root: &str) -> Result<T, HttpError> {
    serde_json::from_value(unwrap(reply, root)).map_err(|error| unexpected(root, &error))
}

/// Decodes the list in `{root: {item: [..]}}`.
pub(super) fn many<T: DeserializeOwned>(
    reply: Value,
    root: &str,
    item: &str,
) -> Result<Vec<T>, HttpError> {
    let list = unwrap(reply, root).get_mut(item).map(Value::take).unwrap_or_default();
    list_of(list).map_err(|error| unexpected(root, &error))
}

/// Decodes a field that holds a list.
pub(super) fn list<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    list_of(Value::deserialize(deserializer)?).map_err(D::Error::custom)
}

/// The items of a list in any of its forms.
pub(super) fn items(list: &Value) -> &[Value] {
    match list {
        Value::Array(items) => items,
        Value::Object(fields) if !fields.is_empty() => std::slice::from_ref(list),
        Value::String(text) if !text.is_empty() => std::slice::from_ref(list),
        _ => &[],
    }
}

fn list_of<T: DeserializeOwned>(list: Value) -> serde_json::Result<Vec<T>> {
    items(&list).iter().map(T::deserialize).collect()
}

fn unwrap(mut reply: Value, root: &str) -> Value {
    reply.get_mut(root).map(Value::take).unwrap_or(reply)
}

fn unexpected(root: &str, error: &serde_json::Error) -> HttpError {
    HttpError {
        status: Some(200),
        exception: None,
        message: format!("the cluster's `{root}` reply is not what Hadoop 3 sends: {error}"),
        help: Some("check that the target's addresses are those of Hadoop's own services".into()),
    }
}
