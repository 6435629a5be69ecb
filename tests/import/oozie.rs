//! Importing Oozie's workflows and coordinators.

use rjob::job::WaitForInput;

use crate::Import;
use crate::job_conf::xml;
use crate::support::Sandbox;

pub const WORKFLOW: &str = include_str!("inputs/workflow.xml");
pub const COORDINATOR: &str = include_str!("inputs/coordinator.xml");
pub const PROPERTIES: &str = "\
# Where it ran.
nameNode=hdfs://old:8020
root = ${nameNode}/data/shop
oozie.coord.application.path=${nameNode}/apps/shop
";

fn application(first: &str) -> Import {
    let mut files = [
        ("workflow.xml", WORKFLOW),
        ("coordinator.xml", COORDINATOR),
        ("job.properties", PROPERTIES),
    ];
    files.sort_by_key(|(name, _)| *name != first);
    Import::of(&files)
}

/// A workflow of `nodes`, which starts at the one called `a`.
fn workflow(nodes: &str) -> String {
    format!("<workflow-app name='w'>\n<start to='a'/>\n{nodes}\n<end name='end'/></workflow-app>")
}

fn action(name: &str, next: &str, body: &str) -> String {
    format!("<action name='{name}'>{body}<ok to='{next}'/><error to='mail'/></action>\n")
}

fn copy(input: &str, output: &str) -> String {
    let conf = xml(&[("mapred.input.dir", input, ""), ("mapred.output.dir", output, "")]);
    format!("<map-reduce>{}</map-reduce>", conf.split_once("?>").unwrap().1.replace('\n', ""))
}

#[test]
fn quotes_around_a_property_are_pointed_out() {
    let flow = workflow(&action("a", "end", &copy("${nameNode}/in", "/out")));
    for properties in ["nameNode = \"hdfs://old:8020\"", "nameNode='hdfs://old:8020'"] {
        let import = Import::of(&[("workflow.xml", &flow), ("job.properties", properties)]);
        import.warns(&["3: the quotes around the property `nameNode`"]);
    }
}

#[test]
fn a_workflow_keeps_its_actions_and_their_order() {
    let import = application("workflow.xml");
    let given = [("SOURCE", "/in"), ("RESULTS", "/out")];
    let keys = ["kind", "input", "output", "queue"];
    assert_eq!(
        import.summary(&given, &keys),
        [
            "upper: streaming | /in | /out/upper | default",
            "words: classes | /out/upper | /out/words | default",
            "lengths: driver | /out/upper | /out/lengths | default",
            "merge: streaming | /out/words | /out/merged | default",
        ]
    );
    let jobs = import.jobs(&given);
    assert_eq!(jobs[3].policy.after, ["lengths"]);
    assert_eq!(jobs[2].settings()["driver.args"], r#""{{ input }}" "{{ output }}""#);
    assert_eq!(jobs[2].heapsize.client, Some(256));
    assert!(import.warnings.iter().all(|warning| warning.contains("no jar in lib/")));
}

#[test]
fn a_coordinator_becomes_a_fleet_that_waits_for_its_data() {
    let import = application("coordinator.xml");
    assert_eq!(application("job.properties").manifest, import.manifest);
    let summary = import.summary(&[], &["input", "output"]);
    assert_eq!(summary.len(), 8);
    assert_eq!(
        summary[1],
        "upper/2026-12-03: /data/shop/raw/2026/12/02 /data/shop/raw/2026/12/03 \
         | /data/shop/daily/dt=20261203/upper"
    );
    let jobs = import.jobs(&[]);
    assert_eq!(jobs[0].policy.wait_for_input, WaitForInput::Flag("READY".to_owned()));
    assert_eq!(jobs[0].policy.parallel, Some(2));
    assert_eq!(jobs[7].policy.after, ["lengths/2026-12-03"]);
}

/// The first job's name, input and further waits, under a coordinator with one dataset.
fn first_instance(
    schedule: &str,
    dataset: &str,
    template: &str,
    event: &str,
    input: &str,
) -> (String, Import) {
    let coordinator = format!(
        "<coordinator-app name='c' end='2030-01-01T00:00Z' timezone='UTC' {schedule}><datasets>
         <dataset name='d' timezone='UTC' {dataset}><uri-template>{template}</uri-template></dataset>
         </datasets><input-events><data-in name='e' dataset='d'>{event}</data-in></input-events>
         <action><workflow><app-path>/app</app-path><configuration>
         <property><name>from</name><value>{input}</value></property>
         <property><name>to</name><value>/o/${{coord:formatTime(coord:nominalTime(), 'yyMMddHHmm')}}</value></property>
         </configuration></workflow></action></coordinator-app>"
    );
    let workflow = workflow(&action("a", "end", &copy("${from}", "${to}")));
    let import = Import::of(&[("c.xml", &coordinator), ("workflow.xml", &workflow)]);
    let job = import.jobs(&[]).remove(0);
    let waits = job.policy.wait_for.iter().map(|it| format!(" after {}", it.path));
    (format!("{} reads {}{}", job.name, job.settings()["input"], waits.collect::<String>()), import)
}

#[test]
fn instances_are_counted_as_oozie_counts_them() {
    const READ: &str = "${coord:dataIn('e')}";
    let one = |instance: &str| format!("<instance>${{coord:{instance}}}</instance>");
    let window = |start: &str, end: &str| {
        format!(
            "<start-instance>${{coord:{start}}}</start-instance><end-instance>${{coord:{end}}}</end-instance>"
        )
    };
    let daily = "frequency='${coord:days(1)}' initial-instance='2020-01-01T00:00Z'";
    let hourly = "frequency='60' initial-instance='2020-01-01T00:00Z'";
    let at_two = "frequency='${coord:days(1)}' start='2027-01-05T02:00Z'";
    for (schedule, dataset, template, event, input, expected) in [
        (at_two, daily, "/${MONTH}${DAY}", one("current(-1)"), READ, "a/2027-01-05T02 reads /0104"),
        // At two o'clock, the instance of six o'clock is still the day before's.
        (
            at_two,
            "frequency='${coord:days(1)}' initial-instance='2020-01-01T06:00Z'",
            "/${DAY}/${HOUR}",
            one("current(0)"),
            READ,
            "a/2027-01-05T02 reads /04/06",
        ),
        (
            at_two,
            hourly,
            "/${DAY}${HOUR}",
            window("current(-(1 + 2))", "current(-2)"),
            READ,
            "a/2027-01-05T02 reads /0423 /0500",
        ),
        (
            at_two,
            hourly,
            "/${HOUR}",
            window("offset(-90, 'MINUTE')", "offset(0, 'HOUR')"),
            READ,
            "a/2027-01-05T02 reads /01 /02",
        ),
        (
            "frequency='30 4 * * *' start='2027-01-05T05:00Z'",
            daily,
            "/${DAY}",
            one("current(0)"),
            "/x/${coord:formatTime(coord:dateOffset(coord:nominalTime(), -1, 'MONTH'), \"yyyy-M\")}",
            "a/2027-01-06T04:30 reads /x/2026-12 after /06/_SUCCESS",
        ),
        (
            "frequency='${coord:months(1)}' start='2026-12-01T00:00Z'",
            "frequency='${coord:months(1)}' initial-instance='2020-01-01T00:00Z'",
            "/${YEAR}-${MONTH}",
            one("current(-1)"),
            READ,
            "a/2026-12-01 reads /2026-11",
        ),
    ] {
        let (first, import) = first_instance(schedule, dataset, template, &event, input);
        import.warns(&[]);
        assert_eq!(first, expected);
    }
}

#[test]
fn properties_come_from_every_place_in_oozies_order() {
    let body = "<map-reduce><job-xml>extra.xml</job-xml><configuration>\
        <property><name>own</name><value>${concat(a, wf:conf('b.c'))} ${d} ${2 * KB}</value></property>\
        <property><name>mapred.input.dir</name><value>/user/${wf:user()}/in</value></property>\
        <property><name>mapred.output.dir</name><value>${nameNode}/o</value></property>\
        </configuration><name-node>${nameNode}</name-node>\
        <file>s.py#t</file><file>/shared/u</file><archive>v.tgz</archive></map-reduce>";
    let head = "<parameters><property><name>d</name><value>parameter</value></property></parameters>\
        <global><configuration><property><name>shared</name><value>global</value></property>\
        <property><name>own</name><value>global</value></property></configuration></global>";
    let import = Import::of(&[
        ("app/workflow.xml", &workflow(&format!("{head}{}", action("a", "end", body)))),
        ("app/job.properties", "a=giv\\\n  en\n"),
        ("app/config-default.xml", &xml(&[("a", "default", ""), ("b.c", "-é", "")])),
        ("app/extra.xml", &xml(&[("own", "file", ""), ("extra", "${a}", "")])),
        ("app/lib/l.jar", ""),
    ]);
    let keys = ["properties.own", "properties.shared", "properties.extra", "input", "output"];
    assert_eq!(
        import.warns(&[]).summary(&[], &keys),
        ["a: given-é parameter 2048 | global | given | in | /o"]
    );
    let shipped = import.summary(&[], &["files", "libjars", "archives"]);
    assert_eq!(shipped, ["a: app/s.py#t target:/shared/u | app/lib/l.jar | app/v.tgz"]);
}

#[test]
fn what_has_no_counterpart_is_a_comment_and_a_warning() {
    let nodes = [
        action("a", "choose", "<hive xmlns='uri:oozie:hive-action:0.2'/>"),
        "<decision name='choose'><switch><case to='b'>${x}</case><default to='end'/></switch></decision>\n".to_owned(),
        action("b", "c", &copy("${wf:actionData('a')['path']}", "/o")),
        action("c", "end", "<fs><move source='/o' target='/p'/></fs>"),
        action("mail", "end", "<email/>"),
    ];
    let import = Import::of(&[("workflow.xml", &workflow(&nodes.concat()))]);
    import.warns(&[
        "3: the hive action `a`",
        "4: the decision `choose`",
        "5: the variable `path` stands for ${wf:actionData('a')['path']}",
        "6: the file operation `move`",
        "7: `mail` is left out",
    ]);
    assert!(
        import.manifest.contains("\n# workflow.xml:3: the hive action `a` is not carried over\n")
    );
}

#[test]
fn a_broken_application_is_refused_with_its_cause() {
    let sandbox = Sandbox::new();
    for (text, cause) in [
        (workflow(&action("a", "gone", &copy("/i", "/o"))), "no node called `gone`"),
        (workflow(&action("a", "a", &copy("/i", "/o"))), "cycle"),
        (workflow(&action("a", "end", "<pig/>")), "no map-reduce or java action"),
        (workflow("<action>"), "as Oozie's XML"),
        (COORDINATOR.to_owned(), "workflow is not beside it"),
    ] {
        sandbox.write("app.xml", text).rjob("import app.xml").failure().says(cause);
    }
    sandbox
        .write("a.properties", "a=b")
        .rjob("import a.properties")
        .failure()
        .says("only properties");
}
