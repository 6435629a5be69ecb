//! Dependencies from paths and `after`, and selectors.

use itertools::Itertools as _;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::project::{Case, toml};

/// Each line is a job's name, input and output, and any further keys.
fn jobs(lines: &str) -> Case {
    let job = |line: &str| {
        let mut words = line.trim().splitn(4, ' ');
        let (name, input, output) = words.next_tuple().unwrap();
        let more = words.next().unwrap_or_default();
        format!(
            "jobs.{name} = {{ classes = {{}}, input = '{input}', output = '{output}', {more} }}"
        )
    };
    toml(&lines.lines().map(job).join("\n"))
}

/// Every dependency as `later<earlier`, in running order.
pub fn edges(case: &Case) -> String {
    let (jobs, graph) = case.graph().unwrap();
    let pairs =
        graph.order().iter().flat_map(|&job| graph.needs(job).iter().map(move |&it| (job, it)));
    pairs.map(|(later, earlier)| format!("{}<{}", jobs[later].name, jobs[earlier].name)).join(" ")
}

#[test]
fn an_input_needs_the_outputs_that_it_matches_holds_or_lies_in() {
    for (input, expected) in [
        ("/user/me/s/eu", "z<eu"),
        ("s/eu/part-*", "z<eu"),
        ("hdfs://nn/user/me/s/us/", "z<us"),
        ("s", "z<eu z<us"),
        ("s/*/*", "z<eu z<us z<old"),
        ("s/{us,asia}", "z<us"),
        ("s/[a-e]?", "z<eu"),
        ("s/e*", "z<eu"),
        ("s/_old", "z<old"),
        ("s/e", ""),
    ] {
        let case = jobs(&format!("z {input} /z\neu /in s/eu\nus /in s/us\nold /in s/_old"));
        assert_eq!(edges(&case), expected, "{input}");
    }
}

#[test]
fn only_inputs_and_cache_entries_count_as_read() {
    let case = jobs(
        "z /in /z files = 'target:/a/part-0#a', after = 'b', wait-for = '/c/_SUCCESS'
         a /in /a
         b /in /b
         c /in /c",
    );
    let (_, graph) = case.graph().unwrap();
    assert_eq!((graph.needs(0), graph.reads(0)), (&[1, 2, 3][..], &[1][..]));
    assert_eq!((graph.needed_by(2), graph.order()), (&[0][..], &[1, 2, 3, 0][..]));
}

#[test]
fn impossible_graphs_are_errors() {
    jobs("z /b /z\na /b /a\nb /a /b").fails("cycle", &["b -> a -> b"]);
    jobs("a /in /a after = 'a'").fails("cycle", &["a -> a"]);
    jobs("a /in /o\nb /in /o/").fails("overlapping-outputs", &[":3", "`a`"]);
    jobs("a /in /o/x\nb /in /o").fails("overlapping-outputs", &[":3", "`a`"]);
    jobs("a /in /user/me/o\nb /in o/x").fails("overlapping-outputs", &[":3", "`a`"]);
    jobs("a /data/* /data/out").fails("reads-own-output", &["/data/*"]);
    jobs("a s3a://bucket/in /a").fails("invalid-path", &["s3a://bucket/in"]);
    jobs(&format!("a /in {}", "/a".repeat(200_000))).fails("invalid-path", &["1,000 folders"]);
    jobs("a /in/{x /a").fails("invalid-path", &["bad glob"]);
}

#[test]
fn an_output_that_hadoop_hides_may_lie_in_the_input() {
    assert_eq!(edges(&jobs("a /data /data/_summary")), "");
}

#[test]
fn selectors_add_what_a_job_needs_or_feeds() {
    let (jobs, graph) = jobs("c /b /c\nb /a /b\na /in /a\nab /in /ab").graph().unwrap();
    let select = |selectors: &str| {
        let selectors: Vec<_> = selectors.split_whitespace().map(str::to_owned).collect();
        let found = graph.select(&jobs, &selectors)?;
        Ok::<_, rjob::diagnostic::Diagnostic>(found.iter().map(|&job| &jobs[job].name).join(" "))
    };
    for (selectors, expected) in
        [("", "a b c ab"), ("+b", "a b"), ("b+", "b c"), ("+b+", "a b c"), ("c a*", "a c ab")]
    {
        assert_eq!(select(selectors).unwrap(), expected, "{selectors}");
    }
    assert_eq!(select("abb").unwrap_err().help.as_deref(), Some("did you mean `ab`?"));
    for nothing in ["+", "/", "a/b"] {
        assert_eq!(select(nothing).unwrap_err().code, "unknown-job", "{nothing}");
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default()
    })]

    #[test]
    fn the_graph_agrees_with_comparing_every_pair(
        outputs in prop::collection::btree_set("/[abc]/[abc]/[abc]", 1..12),
        input in "(/[abc*]){1,4}",
    ) {
        let writers = outputs.iter().enumerate().map(|(n, output)| format!("w{n} /in {output}"));
        let case = jobs(&format!("{}\nz /in /_z files = 'target:{input}'", writers.format("\n")));
        let meets = |output: &&String| {
            output.split('/').zip(input.split('/')).all(|(name, glob)| glob == "*" || glob == name)
        };
        let expected: Vec<_> = outputs.iter().positions(|output| meets(&output)).collect();
        match case.graph() {
            Ok((_, graph)) => prop_assert_eq!(graph.needs(outputs.len()), expected),
            Err(errors) => prop_assert!(input.starts_with("/*/"), "{errors}"),
        }
    }
}
