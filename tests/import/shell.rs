//! Importing shell scripts.

use crate::Import;
use crate::support::Sandbox;

pub const NIGHTLY: &str = r#"#!/bin/bash
set -euo pipefail
HERE="$(cd "$(dirname "$0")" && pwd)"
ROOT=/data/clicks
DAY=${1:-$(date -u -d yesterday +%F)}
OPTS="-D mapred.job.queue.name=etl -Dmapred.child.java.opts=-Xmx2048m"
export HADOOP_HEAPSIZE=2048

for region in eu us; do
  hadoop fs -rm -r -f "$ROOT/sessions/$region/$DAY"
  hadoop jar "$HERE"/clicks.jar com.acme.Sessions $OPTS -D acme.gap=1800 \
    "$ROOT/raw/$region/$DAY" "$ROOT/sessions/$region/$DAY" || exit 1
done

$HADOOP_HOME/bin/yarn jar $HADOOP_HOME/share/hadoop/tools/lib/hadoop-streaming-*.jar $OPTS \
  -D mapred.job.name=top-pages -files map.py,reduce.py#r.py \
  -input "$ROOT/sessions/*/$DAY" -output $ROOT/top/$DAY \
  -mapper 'python3 map.py' -reducer "python3 r.py \"a b\"" -numReduceTasks 4 -cmdenv LANG=C
hive -e 'msck repair table top'
"#;

fn script(text: &str) -> Import {
    Import::of(&[("run.sh", text)])
}

fn paths(import: &Import, variables: &[(&str, &str)]) -> Vec<String> {
    import.summary(variables, &["input", "output"])
}

#[test]
fn a_nightly_script_becomes_a_tidy_manifest() {
    let import = Import::of(&[("nightly.sh", NIGHTLY)]);
    let expected = r#"# Imported from nightly.sh.
project = "nightly"

[vars]
root = "/data/clicks"

[defaults]
queue = "etl"
heapsize = "2g"

[jobs.sessions]
for-each = { day = { from = "today-1d", to = "today-1d" }, region = ["eu", "us"] }
jar = "clicks.jar"
input = "{{ root }}/raw/{{ region }}/{{ day }}"
output = "{{ root }}/sessions/{{ region }}/{{ day }}"
driver = { main = "com.acme.Sessions", args = ["{{ input }}", "{{ output }}"] }
properties = { "acme.gap" = 1800 }

[jobs.top-pages]
for-each = { day = { from = "today-1d", to = "today-1d" } }
input = "{{ root }}/sessions/*/{{ day }}"
output = "{{ root }}/top/{{ day }}"
files = ["map.py", "reduce.py#r.py"]
streaming = { mapper = "python3 map.py", reducer = 'python3 r.py "a b"' }
reducers = 4
env = { LANG = "C" }
after = "sessions"

# nightly.sh:19: `hive` is not carried over
"#;
    assert_eq!(import.manifest, expected);
    assert_eq!(import.warns(&["19: `hive`"]).jobs(&[])[1].name, "sessions/2027-01-09/us");
}

#[test]
fn line_ends_and_byte_order_marks_make_no_difference() {
    let clean = script(NIGHTLY).manifest;
    assert_eq!(script(&format!("\u{feff}{}", NIGHTLY.replace('\n', "\r\n"))).manifest, clean);
    assert_eq!(script(&NIGHTLY.replace('\n', "\r")).manifest, clean);
    assert_eq!(script(NIGHTLY.trim_end()).manifest, clean);
}

#[test]
fn nothing_is_executed() {
    let import = script("X=$(touch a); touch b; `touch c`\nmapred streaming -input i -output o$X");
    assert!(["a", "b", "c"].iter().all(|name| !import.sandbox.path(name).exists()));
    assert!(import.warnings.contains(&"1: the variable `x` was worked out at run time".to_owned()));
}

#[test]
fn every_form_of_launcher_is_found() {
    for start in [
        "mapred streaming",
        "hadoop streaming",
        "sudo -u hdfs /usr/bin/hadoop --config /etc/x jar /a/hadoop-streaming.jar",
        "time nohup yarn jar $JAR",
        "H='hadoop jar s.jar'; $H",
        "$HADOOP jar $STREAMING_JAR",
        "$STREAM",
        "run() { \"$@\"; }; run mapred streaming",
        "docker exec master hadoop jar hadoop-streaming.jar",
        "eval mapred streaming",
    ] {
        let import = script(&format!("{start} -input i -output o -mapper cat"));
        assert_eq!(
            import.warns(&[]).summary(&[], &["streaming.mapper", "output"]).len(),
            1,
            "{start}"
        );
        assert!(import.manifest.contains("streaming = { mapper = \"cat\" }"), "{start}");
    }
    for whole in [
        "su etl <<EOF\nmapred streaming -input i -output o\nEOF",
        "ssh edge 'mapred streaming -input i -output o'",
        "main() { mapred streaming -input i -output o; }",
    ] {
        assert!(paths(script(whole).warns(&[]), &[])[0].ends_with(": i | o"), "{whole}");
    }
}

#[test]
fn a_command_that_is_only_printed_counts_if_there_is_no_other() {
    let echo = "echo \"mapred streaming -input i -output /user/\\$USER/o\" | ssh edge\n";
    let import = script(echo);
    import.warns(&["1: `ssh`", "1: the script only prints"]);
    assert!(paths(&import, &[])[0].ends_with(": i | o"));
    assert_eq!(script(&format!("{echo}mapred streaming -input a -output b")).jobs(&[]).len(), 1);
}

#[test]
fn words_are_expanded_as_bash_expands_them() {
    let import = Import::of(&[
        (
            "bin/run.sh",
            r#". "${0%/*}/env.sh" my-job
            job() { local out=${2%.txt}; mapred streaming "${ARGS[@]}" -input $1 -output /o/$out; }
            ARGS=(-D 'a=x y' -D b=$'\t\x01' -D c="\t" -D d=${NAME//-/_}.${NAME:0:2}.$((2 * N)))
            ARGS+=(-D e=sp\
lit -D 'f={{x}}' -mapper "awk '{print \$1}'")
            job "/in/{a,b}" out.txt"#,
        ),
        ("bin/env.sh", "NAME=$1\nexport N=${N0:-21}\nN=21"),
    ]);
    let job = &import.warns(&[]).jobs(&[])[0];
    let values: Vec<_> = job.properties.values().map(String::as_str).collect();
    assert_eq!(values, ["x y", "\t\u{1}", "\\t", "my_job.my.42", "split", "{{x}}"]);
    assert_eq!(job.settings()["streaming.mapper"], "awk '{print $1}'");
    assert_eq!(paths(&import, &[]), ["o: /in/{a,b} | /o/out"].map(|it| it.to_owned()));
}

#[test]
fn old_options_become_current_keys() {
    let import = Import::of(&[
        (
            "run.sh",
            "hadoop jar hadoop-streaming.jar -fs hdfs://old:9000 -D a=1 -conf job.xml \
             -input hdfs://old:9000/a,/b c -output o/ -file lib/m.py -mapper lib/m.py -reducer NONE \
             -jobconf mapred.job.priority=VERY_HIGH -cacheArchive hdfs://old:9000/w.tgz#w \
             -inputreader StreamXmlRecord,begin=x -io typedbytes -libjars=a.jar",
        ),
        (
            "job.xml",
            "<configuration><property><name>a</name><value>0</value></property>\
             <property><name>io.sort.mb</name><value>50</value></property></configuration>",
        ),
    ]);
    let settings = import.warns(&[]).jobs(&[])[0].settings();
    let settings: Vec<_> = settings.iter().map(|(key, value)| format!("{key}={value}")).collect();
    let expected = [
        "archives=target:/w.tgz#w",
        "files=lib/m.py",
        "input=/a /b c",
        "kind=streaming",
        "libjars=a.jar",
        "output=o",
        "priority=VERY_HIGH",
        "properties.a=1",
        "properties.mapreduce.task.io.sort.mb=50",
        "properties.stream.recordreader.begin=x",
        "properties.stream.recordreader.class=org.apache.hadoop.streaming.StreamXmlRecordReader",
        "reducers=0",
        "streaming.io=typedbytes",
        "streaming.mapper=m.py",
    ];
    assert_eq!(settings, expected);
}

#[test]
fn arguments_and_options_become_variables() {
    let import = script(
        "QUEUE=low\nwhile getopts q: o; do case $o in q) QUEUE=$OPTARG;; esac; done\n\
         [ $# -lt 2 ] && { echo usage; exit 1; }\nSRC=$1; shift\n\
         mapred streaming -D mapreduce.job.queuename=$QUEUE -files $SHIP -input $SRC -output $1 \
         -numReduceTasks ${2:-3}",
    );
    let given = [("SRC", "/a"), ("OUTPUT_PATH", "/b"), ("SHIP", "x,y")];
    let keys = ["input", "output", "queue", "reducers", "files"];
    assert!(import.warns(&[]).summary(&given, &keys)[0].ends_with(": /a | /b | low | 3 | x y"));
    // A variable that is forgotten must not become an empty part of a path.
    import.sandbox.rjob("validate -f imported.toml").failure().says("SRC is not set");
}

#[test]
fn a_drivers_paths_follow_from_the_commands_around_it() {
    let keys = ["driver.args", "input", "output"];
    for (text, expected, warnings) in [
        (
            "hadoop fs -rmr b\nhadoop jar x.jar Grep /a b 'x/y'",
            r#""{{ input }}" "{{ output }}" x/y | /a | b"#,
            0,
        ),
        (
            "hadoop jar x.jar Main --out=/b -i /a -n 3",
            r#""--out={{ output }}" -i "{{ input }}" -n 3 | /a | /b"#,
            0,
        ),
        (
            "hadoop jar x.jar Main /a /b 5\nhdfs dfs -cat /b/part-*",
            r#""{{ input }}" "{{ output }}" 5 | /a | /b"#,
            0,
        ),
        ("hadoop jar e.jar teragen -Dx=1 100 /b", r#"teragen 100 "{{ output }}" | - | /b"#, 0),
        (
            "hdfs dfs -rm -r /tmp1 /c\nhadoop jar x.jar Join /a /b /tmp1 /c",
            r#""{{ inputs[0] }}" "{{ inputs[1] }}" "{{ scratch }}" "{{ output }}" | /a /b | /c"#,
            0,
        ),
        ("hadoop jar x.jar Main /a /b", r#""{{ input }}" "{{ output }}" | /a | /b"#, 1),
        ("hadoop fs -rm -r /fixed\nhadoop jar x.jar Main 7", "7 | - | /fixed", 1),
        ("hadoop jar x.jar Main 7", "7 | - | -", 1),
    ] {
        let import = script(text);
        let summary = import.summary(&[], &keys).remove(0);
        assert_eq!(
            (summary.split_once(": ").unwrap().1, import.warnings.len()),
            (expected, warnings)
        );
    }
}

#[test]
fn the_clients_environment_becomes_the_drivers() {
    let import = script(
        "export HADOOP_CLASSPATH=$HADOOP_CLASSPATH:conf:l.jar:$(hadoop classpath) MODE=fast\n\
         HADOOP_HEAPSIZE=512 HADOOP_CLIENT_OPTS='-Xmx3g -Da=b' hadoop jar x.jar a.Main -libjars l.jar -o /o",
    );
    let keys = ["heapsize.client", "driver.java-opts", "driver.classpath", "libjars", "env.MODE"];
    assert!(
        import.warns(&[]).summary(&[], &keys)[0].ends_with(": 3072 | -Da=b | conf | l.jar | fast")
    );
}

#[test]
fn a_loop_over_fixed_values_becomes_a_fleet() {
    let body = "do mapred streaming -D mapred.job.name=j -input /i/$x -output /o/$x; done";
    for (head, last) in [
        ("for x in a b;", "j/b: /i/b | /o/b"),
        ("for x in {08..12};", "j/12: /i/12 | /o/12"),
        ("for x in $(seq 1 9);", "j/9: /i/9 | /o/9"),
        ("for ((x = 0; x < 5; x++));", "j/4: /i/4 | /o/4"),
        ("for x in a/b a/c;", "j/a-c: /i/a/c | /o/a/c"),
    ] {
        let import = script(&format!("{head} {body}"));
        assert_eq!(import.warns(&[]).manifest.matches("[jobs.").count(), 1, "{head}");
        assert_eq!(paths(&import, &[]).last().unwrap(), last);
    }
    for open in ["$(hadoop fs -ls /i)", "${NEVER_SET[@]}", "\"$@\""] {
        script(&format!("for x in {open}; {body}"))
            .warns(&["1: the variable `x` takes values", "1: the rounds of this loop"]);
    }
}

#[test]
fn rounds_that_build_on_each_other_stay_apart() {
    let job = "mapred streaming -D mapred.job.name=j -input $in -output /r$i; in=/r$i";
    for text in [
        format!("in=/r0; for i in 1 2; do {job}; done"),
        format!("in=/r0; i=1; while [ $i -le 2 ]; do {job}; i=$((i + 1)); done"),
    ] {
        assert_eq!(paths(script(&text).warns(&[]), &[]), ["j: /r0 | /r1", "j-2: /r1 | /r2"]);
    }
}

#[test]
fn order_is_kept_where_paths_do_not_imply_it() {
    let import = script(
        "job() { mapred streaming -D mapred.job.name=$1 -input $2 -output /$1; }\n\
         job a /in; job b /a & job c /in & wait; job d /b\n\
         for x in p q; do job e$x /in; job f$x /in; done",
    );
    let after: Vec<_> = import.jobs(&[]).iter().map(|job| job.policy.after.join("+")).collect();
    assert_eq!(after, ["", "", "a", "c", "d", "d", "e/p", "e/q"]);
}

#[test]
fn dates_become_an_axis() {
    let import = script(
        "D=$(date -d '2 days ago' +%Y%m%d); W=`date --date=\"$D -1 week\" +%Y/%m/%d`\n\
         mapred streaming -D mapred.job.name=j -input /i/$W -output /o/${D:0:4}/$D",
    );
    assert_eq!(paths(import.warns(&[]), &[]), ["j/2027-01-08: /i/2027/01/01 | /o/2027/20270108"]);
    assert!(import.manifest.contains("# Dates are in UTC"));
    let hourly = "mapred streaming -D mapred.job.name=j -input /i -output /$(date -d -1hour +%d%H)";
    assert_eq!(paths(&script(hourly), &[]), ["j/2027-01-10T11: /i | /1011"]);
}

#[test]
fn what_a_condition_hides_is_said() {
    let import = script(
        "if [ \"$ENV\" = prod ]; then ROOT=/prod; else ROOT=/test; fi\n\
         if grep -q x file; then\n  mapred streaming -input /i -output $ROOT/o\nfi\n\
         if [ 1 -eq 2 ]; then\n  hadoop jar never.jar\nfi\n\
         hadoop fs -rm -r /other",
    );
    import.warns(&[
        "1: the variable `root` is set under a condition",
        "3: the script ran this job only under the condition at run.sh:2",
        "6: this job is left out",
        "8: deleting `/other`",
    ]);
    assert!(paths(&import, &[])[0].ends_with("/i | /prod/o"));
}

#[test]
fn secrets_reach_neither_the_manifest_nor_the_warnings() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "run.sh",
        "DB_PASSWORD=hunter1\nmysql --password=hunter2\n\
         mapred streaming -D x=$DB_PASSWORD -D fs.s3a.secret.key=hunter3 -input i -output o \\\n\
         -cmdenv API_TOKEN=${T:-hunter4} -mapper 'load --password hunter5'\n\
         hadoop jar x.jar Main --token hunter6 mysql://me:hunter7@db/x\n\
         ROOT=s3a://id:hunter8@bucket/root\nhadoop jar x.jar Main ${MY_SECRET:-hunter9}\n\
         mapred streaming -files $ROOT/f -input $ROOT/in -output $ROOT/out -mapper cat\n\
         hadoop fs -rm -r s3a://id:hunter10@bucket/old\n",
    );
    let imported = sandbox.rjob("import run.sh").success().never_says("hunter");
    assert!(
        imported.stdout.contains(r#"db_password = "{{ env('DB_PASSWORD') }}""#),
        "{}",
        imported.stdout
    );
}

#[test]
fn strict_fails_on_a_warning_and_still_prints() {
    let sandbox = Sandbox::new();
    sandbox.write("nightly.sh", NIGHTLY).write("clean.sh", "mapred streaming -input i -output o");
    sandbox
        .rjob("import nightly.sh --strict")
        .failure()
        .stdout_has("[jobs.sessions]")
        .says("nightly.sh:19");
    let yaml = sandbox.rjob("import clean.sh --strict --format yaml").success().stdout;
    sandbox.write("rjob.yaml", yaml).rjob("validate").success();
}

#[test]
fn a_file_of_another_kind_is_told_so() {
    let sandbox = Sandbox::new();
    for (text, why) in [
        ("echo hello\n", "starts no MapReduce job"),
        ("\n", "it is empty"),
        ("for\u{a0}a in b; do\n hadoop jar x.jar\ndone", "no-break space"),
        ("def main():\n  print('x')\n", "neither XML nor a shell script"),
        ("<project><name/></project>", "root element is <project>"),
        ("<bundle-app/>", "import the coordinators"),
        ("PK\u{3}\u{4}\0", "not text"),
        ("if true; then\n hadoop jar x.jar\n", "ends before a block is closed"),
    ] {
        let outcome = sandbox.write("file", text).rjob("import file").failure().says(why);
        assert_eq!(outcome.stdout, "");
    }
    sandbox.rjob("import absent.sh").failure().says("cannot read absent.sh");
}
