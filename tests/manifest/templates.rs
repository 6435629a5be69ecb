//! Variables and `{{ }}`.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rjob::job::{JobKind, Placeholder, WordPart};

use crate::project::{Case, job, toml, yaml};

/// A job whose property `p`, on line 6, is `template`.
fn with_property(template: &str, more: &str) -> Case {
    job(&format!("properties.p = '''{template}'''\n{more}"))
}

#[track_caller]
fn value(case: &Case) -> String {
    case.job().properties["p"].clone()
}

#[test]
fn later_variables_win() {
    let case = with_property(
        "{{ a }} {{ b }} {{ c }} {{ d }} {{ e }} {{ t.x }}{{ t.y }} {{ project }} {{ target }} {{ job }}",
        "vars = { c = 3, d = 3, e = 3 }
[vars]
a = 1
b = 1
c = 1
t = { x = 1, y = 1 }
[targets.t]
vars = { b = 2, c = 2, t.y = 2 }",
    );
    let case = case.with_var_file("v.yaml", "d: 4\ne: 4").with_var("e", "{{ 5 }}");
    assert_eq!(value(&case), "1 2 3 4 {{ 5 }} 12 p t j");
}

#[test]
fn variables_keep_their_written_text_and_their_type() {
    let case = yaml(
        "vars: {country: no, umask: 022, version: 1.10, n: 4, half: 0.5, on: true, more: [/b, /c]}
jobs:
  j:
    input: [/a, '{{ more }}', '{{ [] }}']
    output: /out
    classes: {}
    reducers: '{{ n * 2 }}'
    properties:
      p: '{{ country }} {{ umask }} {{ version }} {{ half }} {{ on }} {{ \"v\" ~ version }}'
      whole: '{{ version }}'",
    );
    let settings = case.settings();
    assert_eq!(settings["properties.p"], "no 022 1.10 0.5 true v1.10");
    let keys = ["properties.whole", "reducers", "input"];
    assert_eq!(keys.map(|key| &*settings[key]), ["1.10", "8", "/a /b /c"]);
    assert_eq!(case.with_var("n", "16").settings()["reducers"], "32");
}

#[test]
fn only_double_braces_are_special() {
    for (template, expected) in [
        (
            "awk '{#x} {% y %}' ${#z} ${user.name} {{ 1 }}\n",
            "awk '{#x} {% y %}' ${#z} ${user.name} 1\n",
        ),
        ("{if (a) {print}} {{ '{{' }} {{ '}}' }}", "{if (a) {print}} {{ }}"),
        ("/in/{{{ 'a' }},b}", "/in/{a,b}"),
        ("{{ {'a': {'b': 1}}.a.b }}", "1"),
    ] {
        assert_eq!(value(&with_property(template, "")), expected);
    }
}

#[test]
fn variables_are_rendered_only_when_used_and_in_the_scope_that_uses_them() {
    let case = toml(
        "vars = { unused = '{{ env(\"UNSET\") }}', env = 'dev', out = '/{{ job }}/{{ part }}', part = 'p' }
defaults = { classes = {}, input = '/in', output = '{{ out }}' }
jobs.a = { queue = '{{ env if true else unused }}' }
jobs.b = { vars.part = 'q', queue = '{{ env(\"QUEUE\") }}-{{ env(\"UNSET\", 1) }}' }
jobs.c = { for-each.part = ['x', 'y'], queue = '{{ absent | default(\"none\") }}' }",
    );
    let jobs = case.with_env("QUEUE", "etl").project().jobs;
    let found =
        jobs.iter().map(|job| format!("{} {}", job.outputs[0].path, job.queue.as_ref().unwrap()));
    assert_eq!(found.collect::<Vec<_>>(), ["/a/p dev", "/b/q etl-1", "/c/x none", "/c/y none"]);
}

#[test]
fn variables_are_seen_in_every_kind_of_expression() {
    for (template, expected) in [
        ("{{ day[:7] }} {{ (day ~ 'x')[n:][-1] }} {{ t.list[n - 1:] | first }}", "2026-12 x 2"),
        ("{{ day[:n] if 1 < n < 3 and day is string else absent[1:] }}", "20"),
        ("{{ {'k': n}['k'] }} {{ (n, day)[0] }} {{ dict(a=n).a }} {{ -n }}", "2 2 2 -2"),
    ] {
        let vars = "vars = { day = 2026-12-01, n = 2, t.list = [1, 2] }";
        assert_eq!(value(&with_property(template, vars)), expected);
    }
    with_property("{{ 1 if false else x[1:] }}", "").fails("undefined-variable", &["`x`"]);
}

#[test]
fn a_target_takes_templates() {
    let case = toml("targets.t.properties.a = '{{ env(\"A\") }}-{{ target }}'").with_env("A", "x");
    assert_eq!(case.project().target.spec.properties["a"], "x-t");
}

#[test]
fn mistakes_in_templates_are_named() {
    for (template, code, words) in [
        ("{{ rot }}", "undefined-variable", "did you mean `root`?"),
        ("{{ [rot] | length }}", "undefined-variable", "`rot`"),
        ("{{ [root.x] }}", "undefined-variable", "has no value"),
        ("{{ today-1 }}", "undefined-variable", "shift"),
        ("{{ output }}", "undefined-variable", "driver.args"),
        ("{{ env('UNSET') }}", "template", "UNSET is not set"),
        ("{{ root | nofilter }}", "template", "nofilter"),
        ("{{ root", "template", "not closed"),
        ("awk '{{print $1}}'", "template", "{{ '{{' }}"),
        ("x{{ [1] }}", "template", "join"),
        ("{{ none }}", "template", "none"),
        ("{{ root | date('%Y') }}", "template", "not a time"),
        ("{{ '2026-02-30' | shift('1d') }}", "template", "not a time"),
    ] {
        with_property(template, "vars.root = '/r'").fails(code, &["rjob.toml:6", words]);
    }
    with_property("{{ a }}", "vars = { a = '{{ b }}', b = '{{ a }}' }")
        .fails("template", &["itself"]);
    job("reducers = '{{ \"x\" }}'").fails("invalid-value", &[":6", "whole number", "`x`"]);
    job("properties.'{{ a }}' = 1").fails("template", &["key"]);
    job("vars.target = 1").fails("invalid-value", &["`target`"]);
    job("when = 'a == 1'").fails("invalid-value", &["{{ a == 1 }}"]);
}

#[test]
fn a_variable_on_the_command_line_must_have_an_effect() {
    job("vars.root = 1").with_var("rot", "x").fails("unknown-variable", &["`root`"]);
    job("for-each.day = []").with_var("day", "x").fails("unknown-variable", &["axis"]);
    assert_eq!(value(&with_property("{{ only }}", "").with_var("only", "007")), "007");
    job("").with_var_file("v.yaml", "a:").fails("invalid-value", &["v.yaml:1", "no value"]);
}

#[test]
fn a_file_of_variables_that_would_leave_a_default_in_force_is_doubted() {
    for (content, expected) in [
        ("rooot: /b", Some("unused-variable")),
        ("\n", Some("empty-var-file")),
        ("other: 1", None),
        ("# none", None),
    ] {
        let case =
            with_property("{{ root }}", "[vars]\nroot = '/a'").with_var_file("v.yaml", content);
        assert_eq!(case.project().warnings.iter().next().map(|it| it.code), expected, "{content}");
    }
}

#[test]
fn a_chain_of_operators_has_a_limit_and_a_list_has_none() {
    for (start, link, end) in [
        ("1", "+1", ""),
        ("1", "-1", ""),
        ("'a'", "|lower", ""),
        ("", "not ", "1"),
        ("job", ".a", ""),
    ] {
        let chain = format!("{{{{ {start}{}{end} }}}}", link.repeat(20_000));
        with_property(&chain, "").fails("limit", &["500 names and operators"]);
    }
    assert_eq!(value(&with_property(&format!("{{{{ 0{} }}}}", "+1".repeat(240)), "")), "240");
    let list = format!("{{{{ [{}] | length }}}}", "'a', 1.5, ".repeat(1000));
    assert_eq!(value(&with_property(&list, "")), "2000");
}

#[test]
fn dates_follow_the_calendar() {
    for (template, expected) in [
        ("'2028-02-28' | shift('1d')", "2028-02-29"),
        ("'2027-01-31' | shift('1mo')", "2027-02-28"),
        ("'2027-01' | shift('-1mo')", "2026-12"),
        ("'2027-01-01' | shift('-90m')", "2026-12-31T22:30"),
        ("'today' | shift('-1d') | date('%Y/%m/%d')", "2027/01/01"),
        ("'2027-01-01' | span('-2d', '0d') | date('%d')", "30,31,01"),
        ("'2027-01-01' | span('0h', '23h', step='12h')", "2027-01-01T00,2027-01-01T12"),
        ("'2028-02' | days | length", "29"),
        ("'2100-02' | days | last", "2100-02-28"),
    ] {
        assert_eq!(value(&with_property(&format!("{{{{ {template} }}}}"), "")), expected);
    }
}

#[test]
fn a_runaway_template_is_refused() {
    for template in [
        "{{ range(100000) | map('string') | map('upper') | join }}",
        "{{ 'x' * n * n }}",
        "{{ [range(n)] * n }}",
        "{{ '2000-01-01' | span('0s', '9000d', step='1s') }}",
    ] {
        with_property(template, "vars.n = 9000").fails("limit", &["rjob.toml:6"]);
    }
    let chain = |count: usize, next: fn(usize) -> String| {
        let links: String = (0..count).map(|n| format!("vars.v{n} = {}\n", next(n + 1))).collect();
        with_property("{{ v0 }}", &format!("{links}vars.v{count} = '{}'", "x".repeat(1000)))
    };
    chain(60, |n| format!("'{{{{ v{n} }}}}{{{{ v{n} }}}}'")).fails("limit", &["16 MB"]);
    chain(40, |n| format!("['{{{{ v{n} }}}}', '{{{{ v{n} }}}}']")).fails("limit", &["16 MB"]);
    chain(5000, |n| format!("'{{{{ v{n} | lower }}}}'")).fails("limit", &["100 deep"]);
}

#[test]
fn a_variable_that_fails_is_rendered_once() {
    let link = |n: usize| {
        let next = format!("'{{{{ a{0} ~ b{0} }}}}'", n + 1);
        format!("vars.a{n} = {next}\nvars.b{n} = {next}\n")
    };
    let links: String = (0..60).map(link).collect();
    with_property("{{ a0 }}", &links).fails("undefined-variable", &["`a60`"]);
}

fn driver(args: &str) -> Case {
    toml(&format!(
        "[jobs.j]\ninput = ['/a', '/b']\noutput.x = '/x'\ndriver = {{ main = 'M', args = {args} }}"
    ))
}

#[test]
fn placeholders_are_left_for_each_run() {
    let args =
        "['{{ input }}', '-Db={{inputs[1]}}/{{ job }}', '{{ output.x }}', '{{ scratch }}', '']";
    let JobKind::Driver(parsed) = driver(args).job().kind else { panic!() };
    let placeholder = WordPart::Placeholder;
    let text = |text: &str| WordPart::Text(text.to_owned());
    let expected = [
        vec![placeholder(Placeholder::Inputs)],
        vec![text("-Db="), placeholder(Placeholder::Input(1)), text("/j")],
        vec![placeholder(Placeholder::Output(Some("x".into())))],
        vec![placeholder(Placeholder::Scratch)],
        vec![],
    ];
    assert_eq!(parsed.args.into_iter().map(|word| word.0).collect::<Vec<_>>(), expected);
    driver("['{{ input | upper }}']").fails("template", &["no filters"]);
    driver("['{{ inputs[2] }}']").fails("invalid-value", &["inputs[2]"]);
    driver("['{{ output }}']").fails("invalid-value", &["{{ output.x }}"]);
    driver("['{{ output.y }}']").fails("unknown-output", &["`x`"]);
    driver("[\"a\\u0000b\"]").fails("invalid-value", &["NUL"]);
}

proptest! {
    #![proptest_config(Config {
        cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default()
    })]

    #[test]
    fn a_value_from_the_command_line_arrives_as_it_is(text in r#"[{}{}%#$'"\\ aé0.-]{0,12}"#) {
        prop_assert_eq!(value(&with_property("{{ v }}", "").with_var("v", &text)), text);
    }

    #[test]
    fn any_template_gives_a_value_or_an_error_at_its_line(
        template in r#"(\{\{|\}\}|[{}|"\\()\[\]é1 ~.,-]|v|date|shift|days){1,10}"#,
    ) {
        if let Err(errors) = with_property(&template, "vars.v = '2026-12'").load() {
            prop_assert!(errors.iter().all(|error| error.span.as_ref().unwrap().line() == 6));
        }
    }
}
