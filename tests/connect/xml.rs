//! Reading and writing Hadoop's configuration XML.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rjob::diagnostic::{Diagnostic, Source};
use rjob::hadoop::conf::JobConf;
use rjob::hadoop::xml::{can_hold, read_properties};

use crate::support::Sandbox;
use crate::targets::site_file;

fn read_in(folder: &Sandbox, text: &str) -> Result<Vec<(String, String)>, Diagnostic> {
    let properties = read_properties(&Source::new("site.xml", text), Some(folder.root()))?;
    Ok(properties.into_iter().map(|property| (property.name, property.value)).collect())
}

fn read(text: &str) -> Result<Vec<(String, String)>, Diagnostic> {
    read_in(&Sandbox::new(), text)
}

fn pairs(expected: &[(&str, &str)]) -> Vec<(String, String)> {
    expected.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())).collect()
}

#[test]
fn reads_the_forms_that_hadoop_reads() {
    let text = r#"
<?xml version="1.0"?>
<?xml-stylesheet type="text/xsl" href="configuration.xsl"?>
<!DOCTYPE configuration [ <!ENTITY host "nn1"> <!ENTITY uri 'hdfs://&host;'> ]>
<configuration>
  <!-- <property><name>off</name><value>1</value></property> -->
  <property><description>a <b>note</b></description><name>
    padded </name><value> kept </value></property>
  <property name="short" value="a&amp;b"/>
  <property><value><![CDATA[<&#1;>]]>&lt;&#x41;<!-- gone -->!</value><name>mixed</name></property>
  <property><name>entity</name><value>&uri;/</value></property>
  <property><name>empty</name><value/></property>
  <property/>
</configuration>"#;
    let expected = [
        ("padded", " kept "),
        ("short", "a&b"),
        ("mixed", "<&#1;><A!"),
        ("entity", "hdfs://nn1/"),
        ("empty", ""),
    ];
    assert_eq!(read(text).unwrap(), pairs(&expected));
}

#[test]
fn keeps_finality_sources_and_lines() {
    let text = "<configuration>\r\n<property>\r\n<name>a</name><value>1\r\n2</value>\
                <final>true</final><source>x</source><source>y</source></property></configuration>";
    let [property] = &read_properties(&Source::new("f", text), None).unwrap()[..] else { panic!() };
    assert_eq!(property.value, "1\n2");
    assert!(property.is_final);
    assert_eq!(property.sources, ["x", "y"]);
    assert_eq!(property.span.to_string(), "f:2");
}

#[test]
fn includes_files_and_falls_back() {
    let folder = Sandbox::new();
    folder.write("sub/a.xml", r#"<configuration><include href="b.xml"/></configuration>"#);
    folder.write("sub/b.xml", site_file(&[("b", "1")]));
    let text = r#"<configuration xmlns:xi="http://www.w3.org/2001/XInclude">
        <xi:include href="sub/a.xml">
          <xi:fallback><property name="unused" value="0"/></xi:fallback>
        </xi:include>
        <xi:include href="absent.xml">
          <xi:fallback><property name="fallback" value="2"/></xi:fallback>
        </xi:include>
        <include href="absent.xml"><fallback/></include>
        <property name="last" value="3"/>
      </configuration>"#;
    let expected = [("b", "1"), ("fallback", "2"), ("last", "3")];
    assert_eq!(read_in(&folder, text).unwrap(), pairs(&expected));
}

#[test]
fn names_what_is_wrong_and_where() {
    let folder = Sandbox::new();
    folder.write("loop.xml", r#"<configuration><include href="loop.xml"/></configuration>"#);
    let laughs: String = (1..12)
        .map(|n| format!("<!ENTITY e{n} \"{}\">", format!("&e{};", n - 1).repeat(10)))
        .collect();
    for (text, problem, line) in [
        ("<project/>", "root element is <project>", 1),
        ("just text", "no <configuration>", 1),
        ("<configuration>\n<property>\n", "ends before this element is closed", 2),
        ("<configuration>\n<name></value>", "</value>", 2),
        ("<configuration>\n\n<value>&nbsp;</value></configuration>", "nbsp", 3),
        ("<configuration>\n<include href='gone.xml'/></configuration>", "does not exist", 2),
        ("<configuration><include href='http://a.invalid/b'/></configuration>", "fetches no", 1),
        ("<configuration><include href='loop.xml'/></configuration>", "includes itself", 1),
        (&format!("<!DOCTYPE c [<!ENTITY e0 'ha'>{laughs}]><configuration/>"), "exceed 16 MB", 1),
    ] {
        let error = read_in(&folder, text).unwrap_err();
        assert!(error.message.contains(problem), "{error}");
        assert_eq!(error.span.as_ref().unwrap().line(), line, "{error}");
    }
}

#[test]
fn declares_xml_1_1_only_for_a_control_character() {
    let xml = |value| {
        let mut conf = JobConf::default();
        conf.set("separator", value);
        conf.to_xml()
    };
    assert!(xml("\t\r\n").starts_with("<?xml version=\"1.0\""));
    assert!(xml("\u{1}").starts_with("<?xml version=\"1.1\""));
    assert!(xml("\u{1}</value>").contains("<value>&#1;&lt;/value&gt;</value>"));
    assert!(!can_hold("a\0b"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn reads_back_what_it_writes(
        name in "[a-z.<&]{1,8}",
        value in "([\\x01-\\x9f\u{2028}é𝄞]|]]>|&#1;|\r\n){0,20}",
    ) {
        let mut conf = JobConf::default();
        conf.set(&name, &value);
        let read = read_properties(&Source::new("job.xml", conf.to_xml()), None).unwrap();
        prop_assert_eq!((read.len(), &read[0].name, &read[0].value), (1, &name, &value));
    }

    #[test]
    fn a_file_cut_short_is_an_error(fraction in 0.0..1.0) {
        let whole = site_file(&[("a", "é &amp; b"), ("c", "<![CDATA[d]]>")]);
        let cut = whole.floor_char_boundary((whole.trim_end().len() as f64 * fraction) as usize);
        prop_assert!(read_properties(&Source::new("site.xml", &whole[..cut]), None).is_err());
    }
}
