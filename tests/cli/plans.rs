//! Plans as text, Markdown and JSON, and the flags that shape them.

use itertools::Itertools as _;
use rjob::cli::views::plan_json::PlanJson;
use serde_json::json;
use snapbox::{Data, IntoData as _, assert_data_eq, str};

use crate::support::Sandbox;
use crate::{copy_project, fleet_project, repository, timeless};

fn plan_text(sandbox: &Sandbox, arguments: &str) -> String {
    timeless(&sandbox.rjob(&format!("plan -t local {arguments}")).success().stdout)
}

#[test]
fn instances_with_the_same_change_collapse() {
    let sandbox = fleet_project();
    sandbox.rjob("apply --yes").success();
    sandbox.replace("rjob.toml", "1800", "900").replace("rjob.toml", "12-04", "12-05");
    sandbox
        .write("in/2026-12-05/eu/a.txt", "eu\t5\n")
        .write("in/2026-12-02/us/late.txt", "us\t2\n");
    assert_data_eq!(
        plan_text(&sandbox, ""),
        str![[r#"
Target local (this machine)

~ day/2026-12-{01,03,04}/{eu,us} day/2026-12-02/eu  rerun, 7 jobs: 7 files, 35 B
      acme.gap  1800 -> 900  rjob.toml:9
      last run  0.1 s in all (etl)
~ day/2026-12-02/us                                 rerun: 2 files, 10 B
      acme.gap  1800 -> 900  rjob.toml:9
      input     1 file added
      last run  0.1 s (etl)
+ day/2026-12-05/eu                                 create: 1 file, 5 B
? day/2026-12-05/us                                 wait: in/2026-12-05/us
? all                                               wait: day/2026-12-05/us

Plan: 1 to create, 8 to rerun, 2 waiting.

"#]]
        .raw()
    );
}

#[test]
fn values_that_differ_within_an_entry_name_their_jobs() {
    let sandbox = fleet_project();
    sandbox.rjob("apply --yes day").success();
    let properties = r#"'{{ 900 if region == "eu" else 60 }}', "acme.day" = '{{ day }}'"#;
    sandbox.replace("rjob.toml", "1800", properties);
    assert_data_eq!(
        plan_text(&sandbox, "day"),
        str![[r#"
Target local (this machine)

~ day/2026-12-{01..04}/{eu,us}  rerun, 8 jobs: 8 files, 40 B
      acme.day  (unset) -> 2026-12-01  for 2026-12-01/{eu,us}, rjob.toml:9
                (unset) -> 2026-12-02  for 2026-12-02/{eu,us}, rjob.toml:9
                (unset) -> 2026-12-03  for 2026-12-03/{eu,us}, rjob.toml:9
                … and 1 other
      acme.gap  1800 -> 900            for 2026-12-{01..04}/eu, rjob.toml:9
                1800 -> 60             for 2026-12-{01..04}/us, rjob.toml:9
      last run  0.1 s in all (etl)

Plan: 8 to rerun.

"#]]
        .raw()
    );
    assert_eq!(plan_text(&sandbox, "day --expand").matches("acme.day").count(), 8);
}

#[test]
fn a_long_value_shows_where_it_differs() {
    let sandbox = copy_project();
    let (start, end) = ("é".repeat(200), "z".repeat(200));
    sandbox.replace(
        "rjob.toml",
        "output =",
        &format!("properties.query = '{start} old {end}'\noutput ="),
    );
    sandbox.rjob("apply --yes").success();
    sandbox.replace("rjob.toml", " old ", " new ");
    let plan = sandbox.rjob("plan").success().stdout_has("é old z").stdout_has("é new z");
    assert!(plan.stdout.len() < 500, "{plan}");
}

#[test]
fn ten_thousand_jobs_fit_a_screen_and_a_comment() {
    let sandbox = fleet_project();
    sandbox.replace("rjob.toml", "2026-12-04", "2040-08-08");
    assert_data_eq!(
        plan_text(&sandbox, ""),
        str![[r#"
Target local (this machine)

+ day/2026-12-{01..04}/{eu,us}          create, 8 jobs: 8 files, 40 B
? day/{2026-12-05..2040-08-08}/{eu,us}  wait, 9,992 jobs
      reason  in/2026-12-05/eu  for 2026-12-05/eu
              in/2026-12-05/us  for 2026-12-05/us
              in/2026-12-06/eu  for 2026-12-06/eu
              … and 9,989 others
? all                                   wait:
      day/2026-12-05/eu, day/2026-12-05/us, day/2026-12-06/eu and 9,989 more

Plan: 8 to create, 9,993 waiting.

"#]]
        .raw()
    );
    let comment = plan_text(&sandbox, "--format markdown --expand");
    assert!((40_000..65_536).contains(&comment.len()), "{}", comment.len());
    assert!(comment.starts_with("### Plan: 8 to create, 9,993 waiting.\n"));
    assert!(comment.contains("\n```\n\n") && comment.contains("more lines did not fit"));
}

#[test]
fn jobs_that_are_written_out_collapse_once_they_are_many() {
    let job = |number| {
        format!("[jobs.j{number}]\ninput = 'in'\noutput = 'o{number}'\nstreaming.mapper = 'cat'")
    };
    let sandbox = copy_project();
    sandbox.write("rjob.toml", format!("project = 'p'\n{}", (1..=3).map(job).join("\n")));
    sandbox.rjob("plan").success().stdout_has("+ j2 create");
    sandbox.write("rjob.toml", format!("project = 'p'\n{}", (1..=300).map(job).join("\n")));
    sandbox.rjob("plan").success().stdout_has("+ j{1..300} create, 300 jobs");
}

#[test]
fn users_text_stays_text_in_markdown() {
    let sandbox = copy_project();
    sandbox.rjob("apply --yes").success();
    let property = r#"properties.note = "\n````\n# @all <img src=x> [a](b) \u001b[2J""#;
    sandbox.replace("rjob.toml", "output =", &format!("{property}\noutput ="));
    assert_data_eq!(
        plan_text(&sandbox, "--format markdown"),
        str![[r#"
### Plan: 1 to rerun.

`````diff
Target local (this machine)

~ copy  rerun: 1 file, 8 B
      note      (unset) -> \n````\n# @all <img src=x> [a](b) \u001b[2J  rjob.toml:5
      last run  0.1 s (etl)
`````

"#]]
        .raw()
    );
}

#[test]
fn the_schema_is_current_and_describes_real_plans() {
    let file = repository("schemas/plan.schema.json");
    assert_data_eq!(
        PlanJson::schema(),
        Data::read_from(&file, None).is(snapbox::data::DataFormat::Text).raw()
    );

    let sandbox = fleet_project();
    sandbox.rjob("apply --yes day/2026-12-01").success();
    sandbox.replace("rjob.toml", "1800", "900").replace("rjob.toml", "12-04", "12-05");
    let mut plan = sandbox.rjob("plan --format json").success().json();
    assert_eq!(plan["jobs"].as_array().unwrap().len(), 11);
    assert_eq!(plan["jobs"][0]["reasons"][0]["kind"], "config");
    assert_eq!(
        plan["jobs"][0]["changes"],
        json!([{"kind": "config", "key": "properties.acme.gap", "before": "1800", "after": "900",
            "detail": null, "file": "rjob.toml", "line": 9}])
    );
    assert_eq!(["create", "rerun", "wait"].map(|action| &plan["summary"][action]), [6, 2, 3]);
    let schema =
        jsonschema::validator_for(&serde_json::from_str(&PlanJson::schema()).unwrap()).unwrap();
    schema.validate(&plan).unwrap();
    plan["jobs"][0]["action"] = "destroy".into();
    assert!(!schema.is_valid(&plan));
}

#[test]
fn the_detailed_exit_code_tells_work_from_waiting_and_from_trouble() {
    let sandbox = fleet_project();
    sandbox.replace("rjob.toml", "12-04", "12-05");
    sandbox.rjob("plan").exits(0);
    sandbox.rjob("plan --detailed-exitcode").exits(2);
    sandbox.rjob("apply --yes").exits(0);
    sandbox.rjob("plan --detailed-exitcode").exits(0).stdout_has("3 waiting");
    sandbox
        .rjob("plan --detailed-exitcode --rerun day/2026-12-01/eu")
        .exits(2)
        .stdout_has("1 to rerun");
    sandbox.write("all/part-00000", "someone else's");
    sandbox.rjob("plan --detailed-exitcode --rerun day").exits(1).stdout_has("! all blocked");
    // A log of stderr alone must say why the command failed.
    for command in ["plan --format markdown", "apply --yes"] {
        sandbox.rjob(command).exits(1).stderr_has("error: all cannot run");
    }
}

#[test]
fn rerun_must_name_a_selected_job() {
    fleet_project().rjob("plan day --rerun all").failure().stderr_has("none of the selected");
}
