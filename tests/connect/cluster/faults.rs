//! The shared cluster behind a proxy that counts requests, and loses or alters some.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::future::try_join_all;
use rjob::hadoop::connection::{ClusterSpec, SecretRef};
use rjob::hadoop::fs::{CreateOptions, FsErrorKind, Leeway, WriteFs};

use super::contract::{bytes, folder, names, text};
use super::shared::{by_site_files, urls};
use crate::support::{Action, Cluster, Daemon, Proxy, Reply, Sandbox, Seen};
use crate::targets::connect;

async fn proxied(properties: &[(&str, &str)]) -> (Proxy, Arc<dyn WriteFs>) {
    let proxy = Proxy::start(Cluster::shared());
    let fs = connect(urls("ann", |daemon| proxy.url(daemon)), properties).await.fs;
    (proxy, fs)
}

fn redirect(location: Option<String>) -> Action {
    let mut reply = Reply::new(307, "");
    reply.headers.extend(location.map(|location| ("location".to_owned(), location)));
    Action::Answer(reply)
}

fn has_password(seen: &Seen) -> bool {
    seen.headers.iter().any(|(name, _)| name == "authorization")
}

#[tokio::test]
async fn a_listing_of_several_pages_costs_one_request() {
    let direct = by_site_files(Cluster::shared(), &[]).await.fs;
    let root = folder(&*direct).await;
    let mut expected: Vec<_> = (0..1001).map(|n| format!("{n:04} +&é")).collect();
    expected.push("é".to_owned());
    let paths: Vec<_> = expected.iter().map(|name| root.join(name)).collect();
    try_join_all(paths.iter().map(|path| direct.create_dirs(path, None))).await.unwrap();
    let (proxy, fs) = proxied(&[]).await;
    proxy.take_requests();
    assert_eq!(names(&*fs, &root).await, expected);
    assert_eq!(proxy.take_requests().len(), 1);
    assert_eq!(fs.list(&root.join("absent")).await.unwrap(), None);
    assert_eq!(proxy.take_requests().len(), 1);
}

#[tokio::test]
async fn a_write_survives_a_fault_at_each_request() {
    let (proxy, fs) = proxied(&[]).await;
    let root = folder(&*fs).await;
    let faults: [fn() -> Action; 4] = [
        || Action::Drop,
        || Action::LoseReply,
        || Action::Answer(Reply::new(502, "<html><title>Bad Gateway</title></html>")),
        || Action::Answer(Reply::exception(403, "StandbyException", "not in state standby")),
    ];
    let steps =
        [(Daemon::NameNode, "CREATE"), (Daemon::DataNode, "CREATE"), (Daemon::NameNode, "RENAME")];
    for (n, fault) in faults.into_iter().enumerate() {
        for (daemon, op) in steps {
            proxy.once(move |seen| seen.daemon == daemon && seen.is_op(op), fault());
            let path = root.join(&format!("{n}-{daemon:?}-{op}"));
            fs.create_file(&path, bytes("whole"), CreateOptions::default()).await.unwrap();
            assert_eq!(text(&*fs, &path).await, "whole");
        }
    }
    assert_eq!(names(&*fs, &root).await.len(), 12);
}

#[tokio::test]
async fn a_file_is_not_padded_from_afar_nor_where_the_site_refuses_it() {
    let options = CreateOptions { leeway: Leeway::LineFeeds, ..CreateOptions::default() };
    let far = Proxy::start(Cluster::shared());
    far.rule(|_| Action::Delay(crate::support::millis(50)));
    let strict = Proxy::start(Cluster::shared());
    strict.rule(|seen| match seen.parameter("blocksize") {
        Some(_) if seen.daemon == Daemon::DataNode => {
            Action::Answer(Reply::exception(403, "IOException", "block size is less than minimum"))
        }
        _ => Action::Pass,
    });
    for proxy in [far, strict] {
        let fs = connect(urls("ann", |daemon| proxy.url(daemon)), &[]).await.fs;
        let root = folder(&*fs).await;
        fs.create_file(&root.join("a"), bytes("plain"), options).await.unwrap();
        assert_eq!(text(&*fs, &root.join("a")).await, "plain");
        assert_eq!(names(&*fs, &root).await, ["a"]);
    }
}

#[tokio::test]
async fn a_failed_read_is_never_absence() {
    let (proxy, fs) = proxied(&[("rjob.http.retry-seconds", "1")]).await;
    let root = folder(&*fs).await;
    for (status, body, kind) in [
        (404, "<html><title>404 Not Found</title></html>", FsErrorKind::Other),
        (200, "<html>Please sign in</html>", FsErrorKind::Other),
        (200, r#"{"FileStatuses":{"FileStatus":["#, FsErrorKind::Other),
        (302, "", FsErrorKind::Other),
        (503, "", FsErrorKind::Unavailable),
    ] {
        proxy.rule(move |_| Action::Answer(Reply::new(status, body)));
        assert_eq!(fs.list(&root).await.unwrap_err().kind, kind, "{status} {body}");
        assert_eq!(fs.status(&root).await.unwrap_err().kind, kind, "{status} {body}");
    }
}

#[tokio::test]
async fn a_lost_data_node_is_named_without_the_token_in_its_url() {
    let (proxy, fs) = proxied(&[]).await;
    let root = folder(&*fs).await;
    proxy.rule(|seen| match seen.daemon {
        Daemon::DataNode => Action::Drop,
        _ => Action::Edit(Box::new(|reply| {
            let location = reply.headers.iter_mut().filter(|(name, _)| name == "location");
            location.for_each(|(_, url)| url.push_str("&delegation=hunter2hunter2"));
        })),
    });
    let error = fs.create_file(&root.join("a"), bytes(""), CreateOptions::default()).await;
    let error = format!("{:?}", error.unwrap_err());
    assert!(error.contains(&format!("the DataNode at {}", proxy.url(Daemon::DataNode))), "{error}");
    assert!(error.contains("HttpFS") && !error.contains("hunter2"), "{error}");
    assert!(proxy.requests().iter().any(|seen| seen.parameter("excludedatanodes").is_some()));

    let echo = "bad request for /a?op=CREATE&delegation=hunter2hunter2";
    proxy.rule(move |_| Action::Answer(Reply::exception(400, "IllegalArgumentException", echo)));
    assert!(fs.status(&root).await.unwrap_err().cause.ends_with("delegation=***"));
}

#[tokio::test]
async fn the_active_one_of_a_pair_is_found_and_remembered() {
    let (standby, active) = (Proxy::start(Cluster::shared()), Proxy::start(Cluster::shared()));
    standby.rule(|seen| match seen.daemon {
        Daemon::NameNode => Action::Answer(Reply::exception(403, "StandbyException", "standby")),
        _ => redirect(None),
    });
    // For a while neither is active.
    let refusals = AtomicUsize::new(0);
    active.rule(move |seen| match seen.daemon {
        Daemon::ResourceManager if refusals.fetch_add(1, Ordering::Relaxed) < 3 => redirect(None),
        _ => Action::Pass,
    });
    let both = |daemon| vec![standby.url(daemon), active.url(daemon)];
    let spec = ClusterSpec {
        webhdfs: both(Daemon::NameNode),
        resource_manager: both(Daemon::ResourceManager),
        ..ClusterSpec::default()
    };
    let fs = connect(spec, &[]).await.fs;
    assert_eq!(standby.take_requests().len(), 1 + 4);
    folder(&*fs).await;
    assert_eq!(standby.take_requests().len(), 0);
}

#[tokio::test]
async fn a_password_follows_no_redirect_to_another_server() {
    let (gateway, other) = (Proxy::start(Cluster::shared()), Proxy::start(Cluster::shared()));
    let elsewhere = other.url(Daemon::ResourceManager);
    gateway.rule(move |seen| match seen.daemon {
        Daemon::ResourceManager => redirect(Some(format!("{elsewhere}{}", seen.target))),
        _ => Action::Pass,
    });
    let password = Some(SecretRef::Env("PASSWORD".to_owned()));
    let spec = ClusterSpec { password, ..urls("ann", |daemon| gateway.url(daemon)) };
    let fs = connect(spec, &[]).await.fs;
    let file = folder(&*fs).await.join("a");
    fs.create_file(&file, bytes("a"), CreateOptions::default()).await.unwrap();
    for seen in gateway.requests() {
        assert_eq!(has_password(&seen), seen.daemon != Daemon::DataNode, "{seen:?}");
    }
    assert_eq!(other.requests().iter().map(has_password).collect::<Vec<_>>(), [false]);
}

/// A manifest whose one job reads `/in` of a fresh folder.
fn project(target: &str) -> Sandbox {
    let data = Cluster::shared().folder();
    data.put("in/a", "");
    Sandbox::with_manifest(&format!(
        "project = '{}'\n[jobs.copy]\ninput = '{data}/in'\noutput = '{data}/out'\n\
         streaming = {{ mapper = 'cat' }}\n{target}",
        data.name
    ))
}

#[test]
fn a_submission_follows_no_redirect_to_a_stranger() {
    let (proxy, stranger) = (Proxy::start(Cluster::shared()), Proxy::start(Cluster::shared()));
    let elsewhere = format!("{}/ws/v1/cluster/apps", stranger.url(Daemon::ResourceManager));
    proxy.rule(
        move |it| if it.is_submit() { redirect(Some(elsewhere.clone())) } else { Action::Pass },
    );
    project(&proxy.target()).rjob("apply --yes").failure().says("which is none of the target's");
    assert_eq!(stranger.requests().len(), 0);
}

#[test]
fn a_site_that_forbids_rest_submission_gets_a_plain_error() {
    let proxy = Proxy::start(Cluster::shared());
    let refusal = || Action::Answer(Reply::new(403, "App submission via REST is disabled."));
    proxy.rule(move |seen| if seen.method == "POST" { refusal() } else { Action::Pass });
    let outcome = project(&proxy.target()).rjob("apply --yes").failure();
    outcome.says("yarn.webapp.enable-rest-app-submissions");
}

#[test]
fn requests_go_through_the_proxy_that_a_variable_names() {
    let (cluster, proxy) = (Cluster::shared(), Proxy::start(Cluster::shared()));
    proxy.rule(|_| Action::Answer(Reply::new(403, "not on the list")));
    let project = project(&cluster.target()).with_env("http_proxy", proxy.url(Daemon::NameNode));
    project.rjob("plan").failure().says("not on the list");
    let wanted = format!("{}/webhdfs/v1/", cluster.url(Daemon::NameNode));
    assert!(proxy.take_requests().iter().any(|seen| seen.target.starts_with(&wanted)));
    project.with_env("NO_PROXY", "example.org, localhost").rjob("plan").success();
}
