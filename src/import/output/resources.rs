//! `heapsize`, `memory` and `vcores`, from the properties that size each JVM.

use itertools::Itertools as _;
use serde_json::Value;

use super::Table;
use super::keys::{put, put_table, take_count};
use crate::hadoop::conf::JobConf;
use crate::hadoop::site::Site;
use crate::import::draft::Draft;
use crate::translate::launch::DEFAULT_HEAP_MB;
use crate::translate::resources::{MAP, MASTER, Process, REDUCE, max_heap};

pub fn take(draft: &mut Draft, keys: &mut Table, is_driver: bool) {
    let [mut heaps, mut memory, mut vcores] = [(); 3].map(|()| Table::new());
    put(&mut heaps, "client", draft.client_heap.map(size));
    let processes = [MAP, REDUCE, MASTER].map(|process| {
        let options = process.option_names().find_map(|name| draft.conf.get(name));
        (process, options.and_then(|options| max_heap(options)).filter(|heap| *heap > 0))
    });
    for (process, heap) in processes {
        put(&mut heaps, process.key, heap.map(size));
        if heap.is_some() {
            process.option_names().for_each(|name| remove_heap(draft, name));
        }
        let container = take_count(draft, process.memory, 1).map(|it| match it.as_u64() {
            Some(megabytes) => size(megabytes as u32),
            None => it,
        });
        let implied = heap.map(|heap| size(container_for(&process, heap)));
        put(&mut memory, process.key, container.filter(|it| Some(it) != implied.as_ref()));
        put(&mut vcores, process.key, take_count(draft, process.vcores, 1));
    }

    // Only a driver has a client, so for other jobs one number may cover that too.
    let client = heaps.get("client").cloned().or(is_driver.then(|| size(DEFAULT_HEAP_MB)));
    heaps.shift_remove("client");
    let is_one_size = client.is_none() || client.as_ref() == heaps.get("map");
    match for_all_tasks(&heaps).filter(|_| is_one_size) {
        Some(heap) => put(keys, "heapsize", Some(heap)),
        None => {
            put(&mut heaps, "client", client.filter(|heap| *heap != size(DEFAULT_HEAP_MB)));
            put_table(keys, "heapsize", heaps);
        }
    }
    for (key, sizes) in [("memory", memory), ("vcores", vcores)] {
        match for_all_tasks(&sizes) {
            Some(each) => put(keys, key, Some(each)),
            None => put_table(keys, key, sizes),
        }
    }
}

fn for_all_tasks(sizes: &Table) -> Option<Value> {
    sizes.get("map").filter(|map| sizes.len() == 2 && sizes.get("reduce") == Some(map)).cloned()
}

/// The container that `heapsize` alone would ask for on a stock cluster.
fn container_for(process: &Process, heap: u32) -> u32 {
    let (site, mut conf) = (Site::default(), JobConf::default());
    let stock = process.sizes(site.with(&conf)).memory;
    conf.set(MAP.options, format!("-Xmx{heap}m"));
    MAP.sizes(site.with(&conf)).memory.max(stock)
}

fn remove_heap(draft: &mut Draft, name: &str) {
    let Some(options) = draft.conf.get_mut(name) else { return };
    *options = options.split_whitespace().filter(|option| !option.starts_with("-Xmx")).join(" ");
    if options.is_empty() {
        draft.take(name);
    }
}

fn size(megabytes: u32) -> Value {
    match megabytes % 1024 {
        0 => format!("{}g", megabytes / 1024).into(),
        _ => megabytes.into(),
    }
}
