//! A Java job's classes, with the API and the key and value classes that the class files show.

use super::draft::Draft;
use super::wiring::{self, MAP_OUTPUT, MAPPER_IS_NEW, OUTPUT, Pair, REDUCER_IS_NEW, Wiring};
use crate::artifact::ClassPath;
use crate::job::{Api, ClassRole, Classes};

/// Sets the named classes. Hadoop lets the map side and the reduce side use different APIs, and a
/// combiner either one.
pub(super) fn translate(draft: &mut Draft<'_>, classes: &Classes, class_path: &ClassPath<'_>) {
    let evidence = Evidence { draft, classes, class_path };
    let mut map_side = vec![ClassRole::Mapper, ClassRole::InputFormat];
    let mut reduce_side = Vec::new();
    if wiring::has_reducers(draft.effective()) {
        map_side.push(ClassRole::Partitioner);
        reduce_side.extend([ClassRole::Reducer, ClassRole::OutputFormat]);
    } else {
        map_side.push(ClassRole::OutputFormat);
    }
    let of_map = evidence.flag(MAPPER_IS_NEW).or_else(|| evidence.api(&map_side));
    let of_reduce = evidence.flag(REDUCER_IS_NEW).or_else(|| evidence.api(&reduce_side));
    let of_combiner = evidence.api(&[ClassRole::Combiner]);
    let map_api = classes.api.or(of_map).or(of_reduce).or(of_combiner).unwrap_or(Api::New);
    let reduce_api = classes.api.or(of_reduce).unwrap_or(map_api);

    for (flag, api) in [(MAPPER_IS_NEW, map_api), (REDUCER_IS_NEW, reduce_api)] {
        if classes.api.is_some() {
            draft.claim("classes.api", flag);
        }
        draft.conf.set(flag, api == Api::New);
    }
    for (&role, class) in &classes.named {
        let api = match role {
            ClassRole::Combiner => of_combiner.unwrap_or(reduce_api),
            _ if reduce_side.contains(&role) => reduce_api,
            _ => map_api,
        };
        let key = format!("classes.{}", role.key());
        for either in [Api::Old, Api::New] {
            draft.claim(&key, wiring::property(role, either));
        }
        draft.conf.set(wiring::property(role, api), class);
    }
}

/// What tells which API a job uses.
struct Evidence<'a> {
    draft: &'a Draft<'a>,
    classes: &'a Classes,
    class_path: &'a ClassPath<'a>,
}

impl Evidence<'_> {
    fn flag(&self, name: &str) -> Option<Api> {
        let is_new = self.draft.conf.get(name)?.trim().eq_ignore_ascii_case("true");
        Some(if is_new { Api::New } else { Api::Old })
    }

    /// The API of the first of `roles` that shows one.
    fn api(&self, roles: &[ClassRole]) -> Option<Api> {
        // Where a class has both, the old API's extends the new one's for its code alone.
        let first =
            |is_of: &dyn Fn(Api) -> bool| [Api::Old, Api::New].into_iter().find(|&it| is_of(it));
        roles.iter().find_map(|&role| {
            let of_inputs = self.draft.job.inputs.iter().filter_map(|input| match role {
                ClassRole::Mapper => input.mapper.as_ref(),
                ClassRole::InputFormat => input.input_format.as_ref(),
                _ => None,
            });
            let mut named = of_inputs.chain(self.classes.named.get(&role));
            let shown = named.find_map(|class| {
                let ancestry = self.class_path.ancestry(class);
                first(&|api| wiring::base(role, api).is_some_and(|base| ancestry.includes(base)))
            });
            shown.or_else(|| {
                first(&|api| self.draft.conf.get(wiring::property(role, api)).is_some())
            })
        })
    }
}

/// Sets the key and value classes that the job leaves out, where its classes declare them.
pub(super) fn infer_types(draft: &mut Draft<'_>, class_path: &ClassPath<'_>) {
    let wiring = Wiring::new(draft.effective());
    if MAP_OUTPUT.iter().chain(&OUTPUT).all(|&role| wiring.named(role).is_some()) {
        return;
    }
    let stage = |role, class| wiring.stage(role, class, class_path);
    let [reducer, combiner] = [ClassRole::Reducer, ClassRole::Combiner]
        .map(|role| wiring.class(role).filter(|_| wiring.has_reducers).map(|it| stage(role, it)));
    let emitted = wiring.feeds().into_iter().map(|feed| {
        stage(ClassRole::Mapper, feed.mapper)
            .emits(&stage(ClassRole::InputFormat, feed.format).declared())
    });
    let taken = reducer.iter().chain(&combiner).map(|stage| stage.declared());
    let candidates: Vec<Pair> = emitted.chain(taken).collect();

    // Hadoop compares classes exactly, so an interface or an abstract class is of no use.
    let is_concrete =
        |name: &String| class_path.class(name).is_some_and(|class| class.is_concrete());
    let map_output = [0, 1].map(|index| {
        if let Some(named) = wiring.named(MAP_OUTPUT[index]) {
            return Some(named.to_owned());
        }
        let declared = candidates.iter().filter_map(|pair| pair[index].clone()).find(is_concrete);
        // The output class is Hadoop's default here, and may be the subclass that is really emitted.
        let output = wiring.named(OUTPUT[index]).filter(|output| {
            declared.as_ref().is_none_or(|declared| class_path.ancestry(output).includes(declared))
        });
        output.map(str::to_owned).or(declared)
    });
    let output = match &reducer {
        Some(reducer) => reducer.emits(&map_output),
        None => map_output.clone(),
    };
    let map_output = MAP_OUTPUT.into_iter().zip(map_output).filter(|_| reducer.is_some());
    let output = OUTPUT.into_iter().zip(output.map(|class| class.filter(is_concrete)));
    for (role, class) in map_output.chain(output) {
        if let Some(class) = class {
            draft.suggest(wiring::property(role, Api::New), class);
        }
    }
}
