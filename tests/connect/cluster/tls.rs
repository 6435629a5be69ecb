//! A TLS server that sends its clients on to plain HTTP.

use std::io::ErrorKind;
use std::net::TcpListener;

use crate::support::{Outcome, Running, Sandbox, wait_for};
use crate::targets::site_file;

const SERVER: &str = r#"
import http.server, ssl, sys
class Redirect(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(307)
        self.send_header("Location", f"http://{sys.argv[1]}{self.path}")
        self.send_header("Content-Length", "0")
        self.end_headers()
server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Redirect)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("ca.pem", "key.pem")
server.socket = context.wrap_socket(server.socket, server_side=True)
print(server.server_port, file=sys.stderr, flush=True)
server.serve_forever()
"#;

#[test]
fn a_redirect_from_tls_to_plain_http_is_refused() {
    let project = Sandbox::new().with_env("PASSWORD", "open sesame");
    let request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out ca.pem -subj /CN=test \
                   -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    let mut openssl = std::process::Command::new("openssl");
    Outcome::of(openssl.args(request.split(' ')).current_dir(project.root())).success();
    let plain = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = plain.local_addr().unwrap().to_string();
    let server = Running::start(project.program("python3").args(["-c", SERVER, &address]));
    let port = wait_for("the server", || Some(server.stderr().split_once('\n')?.0.to_owned()));
    project.write(
        "rjob.toml",
        format!(
            "project = 'p'\njobs.a = {{ input = 'in', output = 'out', streaming.mapper = 'cat' }}\n\
             [targets.t]\ndefault = true\nca-cert = 'ca.pem'\npassword.env = 'PASSWORD'\n\
             webhdfs = 'https://127.0.0.1:{port}'\nresource-manager = 'https://127.0.0.1:{port}'\n\
             hadoop-conf = '.'"
        ),
    );
    project.write("core-site.xml", site_file(&[("fs.defaultFS", "hdfs://test")]));
    let outcome = project.rjob("plan");
    server.kill();
    outcome.failure().says(&format!("redirects to http://{address}, which is not TLS"));
    plain.set_nonblocking(true).unwrap();
    assert_eq!(plain.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}
