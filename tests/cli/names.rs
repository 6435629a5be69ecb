//! Many names as one pattern.

use itertools::{Itertools as _, iproduct};
use jiff::ToSpan as _;
use jiff::civil::date;
use proptest::prelude::*;
use rjob::cli::views::names::collapse;

use crate::support::Sandbox;

fn collapsed(names: &str) -> String {
    collapse(names.split_whitespace())
}

#[test]
fn axes_become_ranges_and_lists() {
    let days = |from, count| (0..count).map(move |day: i32| date(2026, 12, from) + day.days());
    let fleet = |from, count| {
        iproduct!(days(from, count), ["eu", "us"])
            .map(|(day, region)| format!("s/{day}/{region}"))
            .join(" ")
    };
    assert_eq!(collapsed(&fleet(1, 31)), "s/2026-12-{01..31}/{eu,us}");
    assert_eq!(collapsed(&fleet(30, 5000)), "s/{2026-12-30..2040-09-06}/{eu,us}");
    assert_eq!(
        collapsed(&(fleet(1, 3) + " s/2026-12-04/eu")),
        "s/2026-12-{01..03}/{eu,us} s/2026-12-04/eu"
    );
    assert_eq!(collapsed(&(fleet(1, 3) + " " + &fleet(9, 1))), "s/2026-12-{01..03,09}/{eu,us}");
    assert_eq!(collapsed("s/2028-02-28 s/2028-02-29 s/2028-03-01"), "s/{2028-02-28..2028-03-01}");
    assert_eq!(
        collapsed("s/2028-02-27 s/2028-02-28 s/2028-03-01"),
        "s/{2028-02-27,2028-02-28,2028-03-01}"
    );
    assert_eq!(collapsed("m/2026-11 m/2026-12 m/2027-01"), "m/{2026-11..2027-01}");
    assert_eq!(
        collapsed("h/2026-12-01T23 h/2026-12-02T00 h/2026-12-02T01"),
        "h/{2026-12-01T23..2026-12-02T01}"
    );
    assert_eq!(collapsed("d/20261201 d/20261202 d/20261203"), "d/202612{01..03}");
    assert_eq!(collapsed("n/10 n/8 n/9 n/11"), "n/{8..11}");
    assert_eq!(collapsed("c1 c2 c3 top"), "{c{1..3},top}");
    assert_eq!(collapsed("one*"), "one*");
    assert_eq!(collapsed(""), "");
}

#[test]
fn irregular_names_are_cut_short() {
    let odd = (0..10_000).map(|number| format!("s/{}", 2 * number + 1)).join(" ");
    assert_eq!(collapsed(&odd), "s/{1,3,…,19999}");
    let diagonal = (0..10_000).map(|number| format!("s/a{number}/b{number}")).join(" ");
    assert_eq!(collapsed(&diagonal), "s/a0/b0 s/a1/b1 s/a2/b2 and 9,997 more");
}

const VALUES: [&str; 23] = [
    "20261209",
    "20261210",
    "20261211",
    "8",
    "9",
    "10",
    "11",
    "009",
    "010",
    "011",
    "c1",
    "c2",
    "c3",
    "é",
    "2026-11",
    "2026-12",
    "2027-01",
    "2028-02-28",
    "2028-02-29",
    "2028-03-01",
    "2026-12-01T23",
    "2026-12-02T00",
    "2026-12-02T01",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, ..crate::seeded() })]

    #[test]
    fn a_pattern_selects_exactly_its_jobs(start in 0..VALUES.len(), kept in prop::collection::vec(prop::bool::weighted(0.9), 2..12)) {
        let sandbox = Sandbox::with_manifest(&format!(
            "project = 'p'\n[jobs.s]\nfor-each = {{ a = {VALUES:?}, b = ['x', 'y'] }}\ninput = 'in'\n\
             wait-for-input = true\noutput = 'out/{{{{ a }}}}/{{{{ b }}}}'\nstreaming = {{ mapper = 'cat' }}"
        ));
        let names = iproduct!(&VALUES[start..], ["x", "y"]).map(|(a, b)| format!("s/{a}/{b}"));
        let names = names.zip(kept).filter(|(_, kept)| *kept).map(|(name, _)| name).collect_vec();
        let patterns = collapse(names.iter().map(String::as_str));
        prop_assume!(!names.is_empty() && !patterns.contains('…') && !patterns.ends_with("more"));
        let selectors = shlex::try_join(patterns.split(' ')).unwrap();
        let plan = sandbox.rjob(&format!("plan --format json {selectors}")).success().json();
        let selected = plan["jobs"].as_array().unwrap().iter().map(|job| job["name"].as_str().unwrap());
        prop_assert_eq!(selected.collect_vec(), names, "{}", patterns);
    }
}
