//! `for-each`, `when` and `freeze-after`.

use itertools::Itertools as _;
use rjob::cli::views::names::collapse;

use crate::graph::edges;
use crate::project::{Case, toml};

/// A fleet `f` with the axis `x` on line 6, and `more` keys after it.
fn fleet(axis: &str, more: &str) -> Case {
    let keys = "classes = {}\ninput = '/in'\noutput = '/out/{{ x | replace(\":\", \"\") }}'";
    toml(&format!("[jobs.f]\n{keys}\nfor-each.x = {axis}\n{more}"))
}

#[track_caller]
fn labels(case: &Case) -> String {
    case.names().iter().map(|name| &name[2..]).join(" ")
}

#[test]
fn ranges_include_both_ends() {
    for (range, expected) in [
        ("from = 8, to = 12, step = 2", "8 10 12"),
        ("from = '08', to = 10", "08 09 10"),
        ("from = 2028-02-28, to = 2028-03-01", "2028-02-28 2028-02-29 2028-03-01"),
        ("from = 2027-02-28, to = 2027-03-01", "2027-02-28 2027-03-01"),
        ("from = 2027-01-31, to = 2027-03-31, step = '1mo'", "2027-01-31 2027-02-28 2027-03-31"),
        ("from = '2026-11', to = 'today'", "2026-11 2026-12 2027-01"),
        ("from = '2026-11-29', to = '2026-11'", "2026-11-29 2026-11-30"),
        ("from = 'today-2d', to = 'today-1d'", "2026-12-31 2027-01-01"),
        ("from = 'today-1mo', to = 'today', step = '1mo'", "2026-12 2027-01"),
        ("from = 'today', to = 'today', timezone = 'Pacific/Honolulu'", "2027-01-01"),
        ("from = 'now-1h', to = 'now'", "2027-01-02T06 2027-01-02T07"),
        ("from = 'now-5h', to = 'now', step = '6h'", "2027-01-02T00 2027-01-02T06"),
        (
            "from = '2027-01-02T07:00', to = 'now', step = '20m'",
            "2027-01-02T07:00 2027-01-02T07:20",
        ),
        ("from = '2027-01-02', to = 'today-1d'", ""),
        ("from = 2, to = 1", ""),
    ] {
        assert_eq!(labels(&fleet(&format!("{{ {range} }}"), "")), expected, "{range}");
    }
}

#[test]
fn daylight_saving_neither_loses_nor_doubles_an_instance() {
    let berlin = |from: &str, to: &str, more: &str| {
        fleet(&format!("{{ from = '{from}', to = '{to}', timezone = 'Europe/Berlin' }}"), more)
    };
    assert_eq!(
        labels(&berlin("2027-03-28T01", "2027-03-28T03", "")),
        "2027-03-28T01 2027-03-28T03"
    );
    assert_eq!(berlin("2027-10-31T00", "2027-10-31", "").names().iter().unique().count(), 24);
    let hours =
        "name = \"{{ x | span('0h', '23h') | length }} {{ x | shift('3h') | shift('-1h') }}\"";
    let days = berlin("2027-03-27", "2027-03-29", hours).project().jobs;
    let shown = days.into_iter().map(|job| job.display_name.unwrap()).join(", ");
    assert_eq!(shown, "24 2027-03-27T02, 23 2027-03-28T01, 24 2027-03-29T02");
    // In Santiago this day has no midnight.
    let range = "{ from = 2026-09-05, to = 2026-09-07, timezone = 'America/Santiago' }";
    assert_eq!(labels(&fleet(range, "")), "2026-09-05 2026-09-06 2026-09-07");
}

#[test]
fn axes_multiply_in_order_and_when_drops_instances() {
    let more = "for-each.y = [{ size = 1, name = 'eu' }, { id = 'us', size = 2 }]
when = '{{ x + y.size != 4 }}'";
    assert_eq!(labels(&fleet("[1, 2]", more)), "1/eu 1/us 2/eu");
    let days = fleet("['2027-01', '2027-02']", "for-each.y = '{{ x | days }}'").names();
    assert_eq!((days.len(), days[31].as_str()), (59, "f/2027-02/2027-02-01"));
    let narrowed = fleet("{ from = 1, to = 9 }", "[targets.dev]\njobs.f.for-each.x.to = 2");
    assert_eq!(labels(&narrowed), "1 2");
}

#[test]
fn an_instance_freezes_once_its_period_is_long_enough_over() {
    let frozen = |axis| {
        let jobs = fleet(axis, "freeze-after = '7d'").project().jobs;
        jobs.iter().map(|job| job.policy.frozen).collect_vec()
    };
    assert_eq!(frozen("{ from = 2026-12-25, to = 2026-12-26 }"), [true, false]);
    assert_eq!(frozen("['2026-11', '2026-12']"), [true, false]);
    let later = fleet("['2026-12']", "freeze-after = '7d'").at("2027-01-08T00:00:00Z");
    assert!(later.job().policy.frozen);
    fleet("['eu']", "freeze-after = '7d'").fails("invalid-value", &[":7", "axis of dates"]);
}

#[test]
fn an_error_in_a_fleet_is_reported_once_with_a_count() {
    let case = fleet("{ from = 1, to = 500 }", "reducers = '{{ 100 - x }}'");
    case.fails("invalid-value", &["rjob.toml:7", "found `-1`", "(job f/101 and 399 more)"]);
}

#[test]
fn unusable_axes_are_refused() {
    for (axis, code, words) in [
        ("['a', '..']", "axis-value", "`..`"),
        ("['a', '']", "axis-value", "empty"),
        ("['a/../..']", "axis-value", "'/'"),
        ("['*']", "axis-value", "'*'"),
        ("[1, '1']", "axis-value", "twice"),
        ("{ from = 20261130, to = 20261202 }", "invalid-value", "date('%Y%m%d')"),
        ("{ from = '2027-02-29', to = 'today' }", "invalid-value", "not a time"),
        ("{ from = '01/02/2027', to = 'today' }", "invalid-value", "not a time"),
        ("{ from = 'today-1', to = 'today' }", "invalid-value", "duration"),
        ("{ from = 1, to = 2, step = 0 }", "invalid-value", "above zero"),
        ("{ from = 'today', to = 'today', step = '0d' }", "invalid-value", "above zero"),
        ("{ from = 'today', to = 'today', timezone = 'Mars' }", "invalid-value", "time zone"),
        ("{ from = 1 }", "invalid-value", "`from` and `to`"),
        ("{ csv = 'gone.csv' }", "unreadable-file", "gone.csv"),
    ] {
        fleet(axis, "").fails(code, &["rjob.toml:6", words]);
    }
    fleet("[1]", "for-each.y = [1, 2]").fails("overlapping-outputs", &["every axis"]);
}

#[test]
fn a_fleet_past_a_limit_is_refused_before_it_is_built() {
    for (axis, more) in [
        ("{ from = 0, to = 9000000000000000000 }", ""),
        ("{ from = '1970-01-01T00', to = 'now', step = '1s' }", ""),
        ("{ from = 1, to = 1000 }", "for-each.y = { from = 1, to = 1000 }"),
    ] {
        fleet(axis, more).fails("limit", &["250,000 jobs"]);
    }
    let large = "description = \"{{ 'x' * 1000000 }}\"";
    fleet("{ from = 1, to = 5000 }", large).fails("limit", &["1 GB"]);
}

const CUSTOMERS: &str = "id,home region,size\nacme,eu,022\nmüller,us,1.10\n";

fn customers(csv: impl AsRef<[u8]>) -> Case {
    toml(
        "[jobs.f]
for-each.c = { csv = 'c.csv', key = 'id' }
classes = {}
input = '/in'
output = '{{ folder }}/{{ c.id }}'
vars.folder = '/out/{{ c.home_region }}'
name = 'size {{ c.size }}'",
    )
    .with_file("c.csv", csv)
}

#[test]
fn csv_as_spreadsheets_save_it_gives_the_same_fleet() {
    for csv in [
        CUSTOMERS.to_owned(),
        format!("\u{feff}{}", CUSTOMERS.replace('\n', "\r\n")),
        CUSTOMERS.replace('\n', "\r"),
        CUSTOMERS.replace(',', ";"),
        CUSTOMERS.replace(',', "\t"),
        format!("sep=;\n{}", CUSTOMERS.replace(',', ";")),
        format!("\n,,\n{},,\n", CUSTOMERS.replace('\n', "\n\n")),
        CUSTOMERS.replace('\n', ",,\n"),
        CUSTOMERS.replace(',', " , ").replace("acme", "\"acme\"\u{a0}").replace("eu", "\"eu\""),
        CUSTOMERS.replace("id,home region,size", "\" ID\",Home-Region ,SIZE"),
    ] {
        let jobs = customers(&csv).project().jobs;
        let found = jobs.iter().map(|job| {
            format!("{} {} {}", job.name, job.outputs[0].path, job.display_name.as_ref().unwrap())
        });
        let expected = ["f/acme /out/eu/acme size 022", "f/müller /out/us/müller size 1.10"];
        assert_eq!(found.collect_vec(), expected, "{csv:?}");
    }
}

#[test]
fn csv_that_cannot_be_trusted_is_refused_at_its_row() {
    for (row, code, words) in [
        (",eu,1", "axis-value", "empty"),
        ("..,eu,1", "axis-value", "`..`"),
        ("acme,us,1", "axis-value", "c.csv:2"),
        ("b,,1", "axis-value", "`home_region` is empty"),
        ("b,../../etc,1", "axis-value", "rjob.toml:6"),
        ("b,eu", "csv", "`size`"),
        ("b,eu,1,5", "csv", "column 4"),
        ("b,eu,\"1\nc,eu,2", "csv", "quote"),
        ("id,home region,size", "csv", "repeated"),
    ] {
        customers(format!("{CUSTOMERS}{row}\n")).fails(code, &["c.csv:4", words]);
    }
    assert_eq!(customers(format!("{CUSTOMERS}b,eu,\n")).names().len(), 3);
    customers(format!("Customers\n{CUSTOMERS}")).fails("csv", &["c.csv:1", "no column `id`"]);
    customers(CUSTOMERS.replace('\n', "\r") + "b,eu").fails("csv", &["c.csv:4"]);
    customers("id,ID\n").fails("csv", &["two columns"]);
    customers("").fails("csv", &["empty"]);
    customers("id,home region,sise\na,b,c").fails("undefined-variable", &["`sise`"]);
}

const ROLL_UP: &str = "defaults.classes = {}
[jobs.month]
for-each.m = ['2026-12', '2027-01']
input = '/d/{{ m }}-*/*'
output = '/m/{{ m }}'
[jobs.day]
for-each = { d = { from = 2026-12-29, to = 2027-01-03 }, r = ['eu', 'us'] }
input = '/in'
output = '/d/{{ d }}/{{ r }}'
";

#[test]
fn after_can_chain_the_instances_of_a_fleet() {
    let chained = fleet("{ from = 1, to = 3 }", "after = 'f/{{ x - 1 }}'");
    assert_eq!(edges(&chained), "f/2<f/1 f/3<f/2");
}

#[test]
fn after_takes_an_absent_instance_and_refuses_a_misspelt_one() {
    let with_after = |after: &str| {
        toml(&format!(
            "defaults = {{ classes = {{}}, input = '/in' }}
jobs.z = {{ output = '/z/{{{{ n }}}}', for-each.n = [9, 10], after = \"{after}\" }}
jobs.none = {{ output = '/n', for-each.day = {{ from = 'today', to = 'today-1d' }} }}
[jobs.f]
for-each = {{ day = ['2027-01-01'], region = ['eu', 'us'], hour = {{ from = '09', to = 10 }} }}
when = \"{{{{ region == 'eu' }}}}\"
output = '/f/{{{{ hour }}}}'"
        ))
    };
    for absent in [
        "f/2027-01-01/us",
        "f/2026-12-31/eu",
        "f/2026-12-*",
        "f/2026-12-{01..31}",
        "f/2027-01-01/eu/08",
        "none/2027-01-01",
        "f/2026-12-31/{{ 'eu' if n == 10 else 'asia' }}",
        "{{ '' }}",
    ] {
        assert_eq!(edges(&with_after(absent)), "", "{absent}");
    }
    let example = "`f/2027-01-01/eu/09`";
    for (misspelt, help) in [
        ("f/2027-01-01/ue", example),
        ("f/*/x*", example),
        ("f/eu", example),
        ("f/20270101", example),
        ("f/2027-01", example),
        ("f/2027-01-01/eu/{{ n }}", example),
        ("f/2027-01-01/eu/09/x", example),
        ("{{ 'nine' }}", "`none`"),
        ("g*", "`f`"),
    ] {
        with_after(misspelt).fails("unknown-job", &["rjob.toml:3", help]);
    }
}

#[test]
fn padded_numbers_compare_as_numbers() {
    let vars = "vars = { limit = 9, old = '2025-12-01', year = '2026', version = 1.1 }";
    for (condition, expected) in [
        ("x < 11", "08 09 10"),
        ("10 > x", "08 09"),
        ("9 <= x < 11", "09 10"),
        ("not (x == 9 or x>=11)", "08 10"),
        ("x < limit", "08"),
        ("env('N', '3') < 5 and x != 8", "09 10 11"),
        ("x == '09' or 'x < 1' == 'x < ' ~ 2", "09"),
        ("'T' ~ x < 'T10'", "08 09"),
        ("x in [8, 10]", "08 10"),
        ("x not in range(9, 11)", "08 11"),
        ("not x in [limit]", "08 10 11"),
        ("x == limit", "09"),
        ("x >= '09'", "09 10 11"),
        ("x < limit + 1", "08 09"),
        ("'2026' ~ x >= 202610", "10 11"),
        ("('2026-12-01T' ~ x) | date('%H') > limit", "10 11"),
        ("[x<9][0] or dict(a=x>10).a or {'in': x == 9}['in']", "08 09 11"),
        ("(x < 9) == (x is not in [10, 11]) and x is defined", "08 10 11"),
        ("x > 9 if '1' in 'T' ~ x else x < -1", "10 11"),
        ("x == 8 and old < year < '2026-12-01'", "08"),
        ("x == 8 and '1.10' != version and '1.50' == 1.5 and '1e5' < '200'", "08"),
    ] {
        let keys = format!("{vars}\nwhen = \"{{{{ {condition} }}}}\"");
        assert_eq!(labels(&fleet("{ from = '08', to = 11 }", &keys)), expected, "{condition}");
    }
    let when = "when = '{{ x > 2 }}'";
    assert_eq!(labels(&fleet("[1.50, 2.50, 1.75]", when)), "2.50");
    fleet("['1,5']", when).fails("template", &[":7", "\"1,5\" is compared with a number"]);
    fleet("[1]", "when = '{{ y != 2 }}'").fails("undefined-variable", &["`y`"]);
    fleet("[{ a = 1 }]", "when = '{{ x.b != 2 }}'").fails("undefined-variable", &["x.b"]);
    fleet("[1]", "when = '{{ x > }}'").fails("template", &["syntax"]);
}

#[test]
fn after_takes_a_range_in_any_part_of_a_name() {
    let case = toml(
        "defaults = { classes = {}, input = '/in' }
jobs.step1 = { output = '/1' }
jobs.f = { output = '/f/{{ x }}', for-each.x = ['p1', 'p3'] }
jobs.z = { output = '/z', after = ['step{1..2}', 'f/p{1..2}'] }",
    );
    assert_eq!(edges(&case), "z<step1 z<f/p1");
}

#[test]
fn names_select_as_plans_print_them() {
    let (jobs, graph) = toml(ROLL_UP).graph().unwrap();
    let select = |selectors: &str| {
        let selectors = selectors.split(' ').map(str::to_owned).collect_vec();
        graph.select(&jobs, &selectors).unwrap()
    };
    for (selector, count) in [
        ("day", 12),
        ("day/2027-01-01", 2),
        ("day/*/eu", 6),
        ("+month/2026-12", 7),
        ("*/2027-*", 7),
    ] {
        assert_eq!(select(selector).len(), count, "{selector}");
    }
    for selector in ["day", "day/2027-*", "day/{2026-12-30..2027-01-02}/us", "+month/2027-01"] {
        let selected = select(selector);
        let printed = collapse(selected.iter().map(|&job| jobs[job].name.as_str()));
        assert_eq!(select(&printed), selected, "{printed}");
    }
}

#[test]
fn ten_thousand_jobs_load_from_a_template_or_written_out() {
    let (jobs, graph) = fleet("{ from = 1, to = 10000 }", "").graph().unwrap();
    assert_eq!(graph.select(&jobs, &["f/{2..9999}".to_owned()]).unwrap().len(), 9998);
    let job = |n| {
        format!("jobs.j{n} = {{ classes = {{}}, input = '/o/{}', output = '/o/{n}' }}\n", n + 1)
    };
    let written: String = (0..10_000).map(job).collect();
    assert_eq!(toml(&written).graph().unwrap().1.order()[0], 9999);
    toml(&format!("{written}jobs.last.qeue = 1")).fails("unknown-key", &["rjob.toml:10002"]);
}
