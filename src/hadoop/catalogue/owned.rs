//! The properties that rjob sets itself.

/// Whether rjob sets a property itself for each run, by its current name, so that a manifest may not.
pub fn is_owned_by_rjob(name: &str) -> bool {
    key_for_owned(name).is_some()
        || name.starts_with("mapreduce.job.cache.local.")
        || matches!(
            name,
            "hadoop.http.filter.initializers"
                | "mapreduce.input.fileinputformat.numinputfiles"
                | "mapreduce.job.application.attempt.id"
                | "mapreduce.job.dir"
                | "mapreduce.job.id"
                | "mapreduce.job.submithostaddress"
                | "mapreduce.job.submithostname"
        )
}

/// The manifest key that stands for a property that rjob owns, if there is one.
pub fn key_for_owned(name: &str) -> Option<&'static str> {
    Some(match name {
        "mapreduce.input.fileinputformat.inputdir"
        | "mapreduce.input.multipleinputs.dir.formats"
        | "mapreduce.input.multipleinputs.dir.mappers" => "input",
        "mapreduce.output.fileoutputformat.outputdir" => "output",
        "mapreduce.job.jar" => "jar",
        "tmpfiles" => "files",
        "tmpjars" | "mapreduce.job.classpath.files" => "libjars",
        "tmparchives" | "mapreduce.job.classpath.archives" => "archives",
        "mapreduce.job.tags" => "tags",
        "mapreduce.job.credentials.binary" | "mapreduce.job.credentials.json" => "secrets",
        "fs.defaultFS" | "mapreduce.framework.name" | "mapreduce.job.user.name" => "targets",
        _ if name.starts_with("mapreduce.job.cache.files") => "files",
        _ if name.starts_with("mapreduce.job.cache.archives") => "archives",
        _ => return None,
    })
}
