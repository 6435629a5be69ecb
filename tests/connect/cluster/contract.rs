//! What `ReadFs` and `WriteFs` promise, checked through any route to HDFS.

use futures::TryStreamExt as _;
use futures::future::try_join_all;
use rjob::hadoop::fs::{Access, Content, CreateOptions, FsErrorKind, Leeway, Renamed, WriteFs};
use rjob::hadoop::path::FsPath;

use crate::support::unique;

const ODD_NAMES: [&str; 9] = [
    "a b+c",
    "100% %2F%25",
    "a;b=c&op=DELETE",
    "what?#,'\"<>|",
    "{a}[b]*\\^`$",
    "día 日本語 🐘",
    " padded ",
    "line\nbreak\t",
    "..a.",
];

pub fn bytes(text: &str) -> Content {
    Content::Bytes(text.to_owned().into())
}

pub async fn folder(fs: &dyn WriteFs) -> FsPath {
    let folder = FsPath::new("/tmp").join(&unique("connect"));
    fs.create_dirs(&folder, None).await.unwrap();
    folder
}

/// The names in a folder, but for the temporary ones that a write may leave.
pub async fn names(fs: &dyn WriteFs, folder: &FsPath) -> Vec<String> {
    let entries = fs.list(folder).await.unwrap().unwrap();
    let names = entries.iter().map(|entry| entry.path.name().to_owned());
    names.filter(|name| !name.starts_with("_tmp")).collect()
}

pub async fn text(fs: &dyn WriteFs, path: &FsPath) -> String {
    String::from_utf8(fs.read(path).await.unwrap().unwrap()).unwrap()
}

pub async fn check_all(fs: &dyn WriteFs) {
    odd_names(fs).await;
    absence(fs).await;
    files(fs).await;
    renames(fs).await;
    access(fs).await;
}

async fn odd_names(fs: &dyn WriteFs) {
    let root = folder(fs).await;
    let round_trip = ODD_NAMES.map(async |name| {
        let file = root.join(name).join(name);
        fs.create_dirs(&root.join(name), None).await?;
        fs.create_file(&file, bytes(name), CreateOptions::default()).await?;
        assert_eq!(names(fs, &root.join(name)).await, [name]);
        assert_eq!(text(fs, &file).await, name);
        assert_eq!(fs.status(&file).await?.unwrap().path, file);
        fs.delete(&file).await?;
        fs.status(&file).await.map(|status| assert_eq!(status, None))
    });
    try_join_all(round_trip).await.unwrap();
    let mut sorted = ODD_NAMES;
    sorted.sort_unstable();
    assert_eq!(names(fs, &root).await, sorted);
}

/// Where a page holds three names, the third is where a listing must go on.
pub async fn pages(fs: &dyn WriteFs) {
    for expected in
        [[" a", " b", " c", " d", "e"], ["a", "b", "c ", "d", "e"], ["a", "b", "c+é&", "d", "é"]]
    {
        let root = folder(fs).await;
        for name in expected {
            fs.create_dirs(&root.join(name), None).await.unwrap();
        }
        assert_eq!(names(fs, &root).await, expected);
    }
}

async fn absence(fs: &dyn WriteFs) {
    let root = folder(fs).await;
    fs.create_file(&root.join("file"), bytes(""), CreateOptions::default()).await.unwrap();
    for absent in [root.join("gone"), root.join("gone/below"), root.join("file/below")] {
        assert_eq!(fs.status(&absent).await.unwrap(), None);
        assert_eq!(fs.list(&absent).await.unwrap(), None);
        assert_eq!(fs.read(&absent).await.unwrap(), None);
        assert_eq!(fs.open(&absent).await.err().unwrap().kind, FsErrorKind::NotFound);
        fs.delete(&absent).await.unwrap();
    }
    let orphan = fs.create_file(&root.join("gone/a"), bytes("a"), CreateOptions::default()).await;
    assert_eq!(orphan.unwrap_err().kind, FsErrorKind::NotFound);
    assert_eq!(names(fs, &root).await, ["file"]);
}

async fn files(fs: &dyn WriteFs) {
    let root = folder(fs).await;
    let (small, large) = (root.join("small"), root.join("large"));
    let options = CreateOptions { mode: Some(0o600), replication: Some(2), leeway: Leeway::Time };
    fs.create_file(&small, bytes("first"), options).await.unwrap();
    fs.create_file(&small, bytes("second"), CreateOptions::default()).await.unwrap();
    assert_eq!(text(fs, &small).await, "first");
    let [listed] = &fs.list(&small).await.unwrap().unwrap()[..] else { panic!("not one entry") };
    assert_eq!(
        (&listed.path, listed.length, listed.mode, listed.is_dir),
        (&small, 5, 0o600, false)
    );

    let content: Vec<u8> = (0..3_000_000u32).map(|n| (n % 251) as u8).collect();
    let local = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&local, &content).unwrap();
    let upload = Content::LocalFile(local.path().into());
    fs.create_file(&large, upload, CreateOptions::default()).await.unwrap();
    let streamed = fs.open(&large).await.unwrap().map_ok(Vec::from).try_concat().await.unwrap();
    assert!(streamed == content);
    let status = fs.status(&large).await.unwrap().unwrap();
    assert_eq!(status.mode, 0o644);
    let [block] = &fs.block_locations(&status).await.unwrap()[..] else { panic!("not one block") };
    assert_eq!((block.offset, block.length), (0, 3_000_000));
}

async fn renames(fs: &dyn WriteFs) {
    let root = folder(fs).await;
    for name in ["a/a", "empty"] {
        fs.create_dirs(&root.join(name), None).await.unwrap();
    }
    fs.create_file(&root.join("file"), bytes(""), CreateOptions::default()).await.unwrap();
    for (from, to, expected) in [
        ("a", "empty", Renamed::DestinationExists),
        ("a", "file", Renamed::DestinationExists),
        ("file", "empty", Renamed::DestinationExists),
        ("gone", "empty", Renamed::Missing),
        ("gone", "free", Renamed::Missing),
        ("a", "gone/a", Renamed::Missing),
        ("a", "b", Renamed::Done),
        ("a", "b", Renamed::Missing),
    ] {
        let renamed = fs.rename(&root.join(from), &root.join(to)).await.unwrap();
        assert_eq!(renamed, expected, "{from} to {to}");
    }
    assert_eq!(names(fs, &root).await, ["b", "empty", "file"]);
    assert_eq!(names(fs, &root.join("b")).await, ["a"]);
    assert_eq!(names(fs, &root.join("empty")).await, [""; 0]);

    let rivals: Vec<_> = (0..8).map(|n| root.join(&format!("rivals/{n}"))).collect();
    try_join_all(rivals.iter().map(|rival| fs.create_dirs(rival, None))).await.unwrap();
    let prize = root.join("prize");
    let outcomes = try_join_all(rivals.iter().map(|it| fs.rename(it, &prize))).await.unwrap();
    assert_eq!(outcomes.iter().filter(|outcome| **outcome == Renamed::Done).count(), 1);
    assert_eq!(names(fs, &prize).await, [""; 0]);
    assert_eq!(names(fs, &root.join("rivals")).await.len(), 7);
}

async fn access(fs: &dyn WriteFs) {
    let root = folder(fs).await;
    let status = async || fs.status(&root).await.unwrap().unwrap();
    let defaults = ["default:user::rwx", "default:group::r-x", "default:other::---"];
    let named = ["user:bob:r-x", "group::r--"];
    for (mode, acl) in [
        (0o1770, [&named[..], &defaults].concat()),
        (0o750, named.to_vec()),
        (0o750, defaults.to_vec()),
        (0o751, named.to_vec()),
        (0o751, Vec::new()),
    ] {
        let before = status().await;
        let acl = acl.into_iter().map(str::to_owned).collect();
        let wanted = Access { mode, group: before.group.clone(), acl };
        fs.set_access(&before, &wanted).await.unwrap();
        assert_eq!(fs.access(&status().await).await.unwrap(), wanted);
    }
    let before = status().await.modified;
    fs.touch(&root).await.unwrap();
    assert!(status().await.modified > before);
}
