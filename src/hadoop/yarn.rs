//! The REST interfaces of YARN and MapReduce.

use super::http::Service;

/// A client for one cluster's ResourceManager, application masters, NodeManagers and history server.
pub struct Yarn {}

impl Yarn {
    /// Wraps the services. Contacts nothing.
    pub fn new(_resource_manager: Service, _history_server: Option<Service>) -> Self {
        Self {}
    }
}
