//! Hadoop 3.4 with Kerberos, TLS, a standby for each master, and cookies that last three seconds.

use std::process::Command;

use base64::Engine as _;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use hadoop_native::security::user::{Credentials, SerializedFormat, Token};
use rjob::hadoop::writable::read_bytes;

use super::workload::{self, SECRET};
use super::{on_own_cluster, to_masters};
use crate::support::{Cluster, Outcome, Sandbox, wait_for, wait_until};

#[test]
fn hadoop_3_4_with_kerberos_and_tls() {
    let short_cookies = "hadoop.http.authentication.token.validity=3";
    on_own_cluster(&["--kerberos", "--tls", "--ha", "--set", short_cookies], all);
}

fn all(cluster: &Cluster) {
    // A launcher's user must be the account that its container runs as, which has a keytab.
    let by_keytab = project(cluster, &by_urls(cluster));
    let driver = by_keytab.spawn("-vv apply --yes driver");
    wrong_certificates_are_refused(cluster);
    a_missing_or_expired_ticket_says_kinit(cluster);
    jobs_run_by_ticket_and_leak_nothing(cluster);
    let applied = driver.wait().success();
    assert_no_credentials("apply's log", &applied.stderr);
    assert!(applied.stderr.contains(" -> 401"), "no cookie expired");
    workload::check_driver(&by_keytab);
    a_driver_on_the_client_logs_in_from_the_keytab(cluster);
    a_job_runs_by_tokens_alone_through_a_failover(cluster);
}

/// A project that can find the KDC, and has no ticket.
fn project(cluster: &Cluster, target: &str) -> Sandbox {
    let project = workload::project(cluster, 10, target);
    project.copy(cluster.dir.join("ca.pem"), "ca.pem");
    let cache = project.path("ticket");
    project.with_env("KRB5_CONFIG", &cluster.variables["KRB5_CONFIG"]).with_env("KRB5CCNAME", cache)
}

fn by_site_files(cluster: &Cluster) -> String {
    format!("hadoop-conf = {:?}\nca-cert = 'ca.pem'\n", cluster.conf_dir())
}

fn web_url(cluster: &Cluster, id: &str) -> String {
    let key = match id.starts_with("nn") {
        true => format!("dfs.namenode.https-address.test.{id}"),
        false => format!("yarn.resourcemanager.webapp.https.address.{id}"),
    };
    format!("https://{}", cluster.properties[&key])
}

/// The standbys come first, and the active ResourceManager is not named at all.
fn by_urls(cluster: &Cluster) -> String {
    let [nn1, nn2, rm2] = ["nn1", "nn2", "rm2"].map(|id| web_url(cluster, id));
    let keytab = cluster.dir.join("account.keytab");
    format!(
        "webhdfs = ['{nn2}', '{nn1}']\nresource-manager = '{rm2}'\nca-cert = 'ca.pem'\n\
         keytab = {keytab:?}\n"
    )
}

fn kinit(cluster: &Cluster, project: &Sandbox, lifetime: &str) {
    let mut kinit = project.program("kinit");
    kinit.args(["-l", lifetime, "-kt"]).arg(cluster.dir.join("analyst.keytab")).arg("analyst");
    Outcome::of(&mut kinit).success();
}

fn wrong_certificates_are_refused(cluster: &Cluster) {
    let project = project(cluster, &by_site_files(cluster));
    kinit(cluster, &project, "1h");
    let refused =
        || project.rjob("plan").failure().says("invalid peer certificate").says("ca-cert");
    // The same name, under another key.
    let keytool = "-genkeypair -keyalg RSA -dname CN=localhost -ext san=dns:localhost";
    for step in [keytool, "-list -rfc"] {
        let mut command = Command::new("keytool");
        command.args(step.split(' ')).args(["-keystore", "other.p12", "-storepass", "testing"]);
        let printed = Outcome::of(command.current_dir(project.root())).success().stdout;
        project.write("ca.pem", printed);
    }
    refused();
    project.replace("rjob.toml", "ca-cert = 'ca.pem'", "");
    refused();
    // The right certificate, trusted as one of the system's roots.
    let project = project.with_env("SSL_CERT_FILE", cluster.dir.join("ca.pem"));
    project.rjob("plan words").success().says("as analyst");
}

fn a_missing_or_expired_ticket_says_kinit(cluster: &Cluster) {
    // Nothing here says Kerberos: the daemons do.
    let unaware = by_urls(cluster).replace("keytab", "# keytab");
    let project = project(cluster, &unaware);
    project.rjob("plan").failure().says("no valid Kerberos ticket").says("kinit");
    project.rjob("validate").success();
    kinit(cluster, &project, "1h");
    project.rjob("plan words").success().says("as analyst");
    project.replace("rjob.toml", "ca-cert", "user = 'etl'\nca-cert");
    project.rjob("plan").failure().says("the login is analyst's").says("kinit etl");
    kinit(cluster, &project, "2s");

    let expired = wait_for("the ticket to expire", || {
        Some(project.rjob("plan").failure()).filter(|outcome| outcome.mentions("expired"))
    });
    expired.says("kinit");
}

fn jobs_run_by_ticket_and_leak_nothing(cluster: &Cluster) {
    let project = project(cluster, &by_site_files(cluster));
    kinit(cluster, &project, "1h");
    let planned = project.rjob("-vv plan words peek --out saved.plan").success();
    let mut apply = project.spawn("-vv apply --yes --plan saved.plan");
    // The ticket ends while both jobs run, which is no failure of theirs.
    wait_until("two submissions", || {
        apply.has_ended() || apply.stderr().matches("/ws/v1/cluster/apps -> 202").count() == 2
    });
    std::fs::remove_file(project.path("ticket")).unwrap();
    let cut_off = apply.wait().failure().says("kinit").never_says("words: failed");
    kinit(cluster, &project, "1h");
    let actions = project.actions();
    assert_eq!([&actions["words"], &actions["peek"]], ["attach"; 2], "{}", cut_off.stderr);
    let attached = project.rjob("-vv apply --yes words peek").success();
    for outcome in [planned, cut_off, attached] {
        assert_no_credentials("rjob's output", &(outcome.stdout + &outcome.stderr));
    }
    workload::check_words(&project);
    assert_no_credentials("job.xml", &workload::check_peek(&project));
    assert_no_credentials("the saved plan", &project.read("saved.plan"));
    for command in ["render peek", "history peek --format json", "logs peek", "doctor"] {
        let outcome = project.rjob(&format!("-vv {command}")).success();
        assert_no_credentials(command, &(outcome.stdout + &outcome.stderr));
    }
    let records = project.path("records");
    std::fs::create_dir(&records).unwrap();
    cluster.hadoop(["fs", "-get", "work-*", records.to_str().unwrap()]).success();
    let files = walkdir::WalkDir::new(&records).into_iter().map(Result::unwrap);
    let files: Vec<_> = files.filter(|entry| entry.file_type().is_file()).collect();
    assert!(files.iter().any(|file| file.file_name() == "_record"));
    for file in files {
        let text = String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).into_owned();
        assert_no_credentials(&file.path().display().to_string(), &text);
    }
}

fn a_driver_on_the_client_logs_in_from_the_keytab(cluster: &Cluster) {
    let keytab = cluster.dir.join("analyst.keytab");
    let login = format!("keytab = {keytab:?}\nuser = 'analyst@RJOB.TEST'\n");
    let project = project(cluster, &(by_site_files(cluster) + &login))
        .with_java(cluster)
        .with_env("HADOOP_OPTS", &cluster.variables["HADOOP_OPTS"]);
    project.replace("rjob.toml", "\"10\"]", "\"0\"]\ndriver.run-on = 'client'");
    project.rjob("apply --yes driver").success();
    workload::check_driver(&project);
}

fn a_job_runs_by_tokens_alone_through_a_failover(cluster: &Cluster) {
    let patient = "properties.'rjob.http.retry-seconds' = 600";
    let project = project(cluster, &(by_site_files(cluster) + patient));
    let (file, renewer) = (project.path("tokens"), "hadoop");
    let fetcher = "org.apache.hadoop.hdfs.tools.DelegationTokenFetcher";
    cluster.hadoop([fetcher, "--renewer", renewer, file.to_str().unwrap()]).success();
    let mut curl = Command::new("curl");
    curl.envs(&cluster.variables).args(["-fsS", "--noproxy", "*", "--negotiate", "-u", ":"]);
    curl.arg("--cacert").arg(project.path("ca.pem")).args(["-H", "Content-Type: application/json"]);
    curl.args(["-H", "Accept: application/json", "-d", &format!(r#"{{"renewer":"{renewer}"}}"#)]);
    curl.arg(web_url(cluster, "rm1") + "/ws/v1/cluster/delegation-token");
    let issued = Outcome::of(&mut curl).success().json();
    let issued = URL_SAFE_NO_PAD.decode(issued["token"].as_str().unwrap()).unwrap();
    let mut fields = issued.as_slice();
    let [identifier, password] = [(); 2].map(|()| read_bytes(&mut fields).unwrap().to_vec());
    let service = &cluster.properties["yarn.resourcemanager.address.rm1"];
    let mut credentials = Credentials::read_token_file(&file).unwrap();
    credentials
        .add_token(service, Token::new(identifier, password, "RM_DELEGATION_TOKEN", service));
    credentials.write_token_file(&file, SerializedFormat::Writable).unwrap();

    let project = project.with_env("HADOOP_TOKEN_FILE_LOCATION", &file);
    let mut apply = project.spawn("-vv apply --yes peek");
    apply.wait_for_stderr("/ws/v1/cluster/apps -> 202");
    to_masters(cluster, "stop", 1);
    to_masters(cluster, "activate", 2);
    assert_no_credentials("apply's log", &apply.wait().success().stderr);
    // That this works also shows that the job's end did not cancel the tokens.
    workload::check_peek(&project);
}

/// Looks for the secret, for headers and parameters that carry credentials, and for the kind that
/// every token holds, both plain and at each alignment in base64.
#[track_caller]
fn assert_no_credentials(place: &str, text: &str) {
    let encoded = [SECRET, "_DELEGATION_TOKEN", "WEBHDFS delegation"]
        .into_iter()
        .flat_map(|plain| (0..3).map(move |skip| STANDARD_NO_PAD.encode(&plain[skip..skip + 12])));
    let plain = [SECRET, "delegation=", "hadoop.auth=", "Negotiate "].map(str::to_owned);
    for needle in encoded.chain(plain) {
        assert!(!text.contains(&needle), "{place} holds `{needle}`");
    }
}
