//! Values that look like secrets stay out of plans and records.

use rjob::job::mask;

use crate::project::Project;

#[test]
fn a_changed_secret_reruns_and_is_shown_on_neither_side() {
    let project = Project::new();
    project.replace("rjob.toml", "TAG = \"a\"", "TAG = \"a\", DB_PASSWORD = \"first-1\"");
    project.replace("rjob.toml", "sh tag.sh", "sh tag.sh --api-token first-2");
    project.replace("rjob.toml", "properties = {", "properties = { 'fs.s3a.secret.key' = 'first-3', 'acme.url' = 'jdbc:pg://etl:first-4@db/x',");
    project.apply().never_says("first-");
    assert_eq!(project.action(), "unchanged");
    project.write("in/2.txt", "two\n");
    assert_eq!(project.reasons(), ["input"], "sealed values compare as equal");

    project.replace("rjob.toml", "first-", "second-");
    assert_eq!(project.planned("")["changes"].as_array().unwrap().len(), 5);
    for format in ["text", "json", "markdown"] {
        project
            .rjob(&format!("plan --format {format}"))
            .success()
            .says("sensitive")
            .never_says("first-")
            .never_says("second-");
    }
    let stored = project.stored("**/*").into_iter().filter(|path| path.is_file());
    let stored: String = stored
        .map(|path| String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned())
        .collect();
    assert!(stored.contains("acme.url") && !stored.contains("first-"), "{stored}");
}

#[test]
fn masking_hides_the_value_and_keeps_the_rest() {
    for (text, shown) in [
        ("--password hunter2 -v", "--password (sensitive) -v"),
        ("-Ddb.password=hunter2 -v", "-Ddb.password=(sensitive) -v"),
        ("'--secret=hunter 2' x", "--secret=(sensitive) x"),
        ("sh -c 'load --pass hunter2'", "sh -c load --pass (sensitive)"),
        ("https://etl:hunter2@db:5432/x", "https://etl:(sensitive)@db:5432/x"),
        (
            "jdbc:mysql://db/x?user=etl&password=hunter2",
            "jdbc:mysql://db/x?user=etl&password=(sensitive)",
        ),
        ("awk '{#x}' --token hunter2", "awk '{#x}' --token (sensitive)"),
    ] {
        assert_eq!(mask::text(text), shown);
    }
    for harmless in
        ["sort -k1,1 --key=2", "hdfs://nn:8020/dt=2027-01-01", "--tokenizer  whitespace", "a@b"]
    {
        assert_eq!(mask::text(harmless), harmless);
    }
}

#[test]
fn names_are_told_apart() {
    for name in [
        "AWS_SECRET_ACCESS_KEY",
        "GITHUB_TOKEN",
        "apiKey",
        "fs.azure.account.key.x.net",
        "ssl.keystore.pass",
        "DB_PWD",
        "hadoop.zk.auth",
        "fs.azure.account.key.userprofile",
        "DB_PASSWORD_PROFILE",
        "fs.azure.account.oauth2.client.secret.x.net",
    ] {
        assert!(mask::is_sensitive_name(name), "{name}");
    }
    for name in [
        "mapreduce.job.output.key.class",
        "acme.token.separator",
        "acme.passes",
        "bypass",
        "hadoop.security.authorization",
        "hadoop.security.credstore.java-keystore-provider.password-file",
        "fs.gs.auth.service.account.keyfile",
    ] {
        assert!(!mask::is_sensitive_name(name), "{name}");
    }
}
