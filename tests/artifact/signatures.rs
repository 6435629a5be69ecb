//! The parser of generic signatures.

use rjob::artifact::{JavaType, Signature, Supertype};

use crate::fixture::mutate;

const RICH: &str = "<K:Ljava/lang/Object;T::Ljava/lang/Comparable<-TT;>;:La/É;>\
    La/Outer<TK;>.Inner<TT;Ljava/util/Map<*+La/B;>;[[I[TK;>;Ljava/io/Serializable;";

#[test]
fn bounds_nested_classes_wildcards_and_arrays_are_read() {
    let arguments = vec![
        JavaType::Variable("T".to_owned()),
        JavaType::Class("java.util.Map".to_owned()),
        JavaType::Unknown,
        JavaType::Unknown,
    ];
    let supertypes = vec![
        Supertype { name: "a.Outer$Inner".to_owned(), arguments },
        Supertype { name: "java.io.Serializable".to_owned(), arguments: Vec::new() },
    ];
    let parameters = vec!["K".to_owned(), "T".to_owned()];
    assert_eq!(Signature::parse(RICH), Some(Signature { parameters, supertypes }));
}

#[test]
fn every_signature_of_hadoops_own_classes_is_read() {
    let table = include_str!("../../src/artifact/hadoop-classes.tsv");
    let signatures: Vec<_> = table.lines().filter_map(|line| line.split('\t').nth(2)).collect();
    assert!(signatures.len() > 300);
    for signature in signatures {
        assert!(Signature::parse(signature).is_some(), "{signature}");
    }
}

#[test]
fn a_malformed_signature_is_refused() {
    let deep = format!("{}La;{}", "La<".repeat(20_000), ">;".repeat(20_000));
    let wide = format!("La<{}", "[".repeat(60_000));
    for text in ["", "La", "La;x", "<T>La;", "<T:La;>", "La<I>;", "TT;", "L;", &deep, &wide] {
        assert_eq!(Signature::parse(text), None, "{text:.20}");
    }
    let mut random = fastrand::Rng::with_seed(3);
    let mutants = (0..20_000).map(|_| mutate(RICH.as_bytes(), &mut random));
    let refused = mutants.filter(|it| Signature::parse(&String::from_utf8_lossy(it)).is_none());
    assert!(refused.count() > 5_000);
}
